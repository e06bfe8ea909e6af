-- From the top of the repository: go run ./cmd/penstock sql examples/sample/orders.sql
CREATE FILE FORMAT headed TYPE = CSV SKIP_HEADER = 1 FIELD_OPTIONALLY_ENCLOSED_BY = '"';
CREATE STAGE landing FILE_FORMAT = headed;
CREATE TABLE orders (id INT, city STRING, amount NUMBER(10, 2), origin STRING);

CREATE PIPE feed AUTO_INGEST = TRUE AS
  COPY INTO orders FROM (SELECT $1, $3, $6, METADATA$FILENAME FROM @landing);
PUT file://examples/sample/orders.csv @landing;

SELECT UPPER(city) AS city, COUNT(*) AS orders, SUM(amount) AS amount
FROM orders GROUP BY 1 HAVING COUNT(*) > 1;
