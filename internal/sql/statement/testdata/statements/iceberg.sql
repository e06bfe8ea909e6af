-- Iceberg tables are defined and loaded with no publisher. Package table/iceberg tests publishing.
CREATE ICEBERG TABLE events (id LONG NOT NULL, hash FIXED(4), amount DECIMAL(10,2), at TIMESTAMPTZ)
  CATALOG = 'SNOWFLAKE' EXTERNAL_VOLUME = 'vol' BASE_LOCATION = 'events/' COMMENT = 'clicks';
--> Table EVENTS successfully created.
--> notice: FIXED(4) is BINARY(4) here, which takes shorter values too
--> notice: EXTERNAL_VOLUME is only recorded: an Iceberg table's files are in the lake's own storage
--> notice: BASE_LOCATION is only recorded: an Iceberg table's files are in the lake's own storage
CREATE ICEBERG TABLE events (id INT);
--> error 002002: line 1, column 1: iceberg table "EVENTS" already exists
INSERT INTO events (id, amount) VALUES (1, 2.5);
--> number of rows inserted
--> 1
ALTER ICEBERG TABLE events ADD COLUMN n LONG;
--> Statement executed successfully.
DESCRIBE ICEBERG TABLE events;
--> name|type|kind|null?|default|primary key|unique key|check|expression|comment|policy name|privacy domain|schema evolution record
--> ID|NUMBER(38,0)|COLUMN|N|NULL|N|N|NULL|NULL|NULL|NULL|NULL|NULL
--> HASH|BINARY(4)|COLUMN|Y|NULL|N|N|NULL|NULL|NULL|NULL|NULL|NULL
--> AMOUNT|NUMBER(10,2)|COLUMN|Y|NULL|N|N|NULL|NULL|NULL|NULL|NULL|NULL
--> AT|TIMESTAMP_TZ(6)|COLUMN|Y|NULL|N|N|NULL|NULL|NULL|NULL|NULL|NULL
--> N|NUMBER(38,0)|COLUMN|Y|NULL|N|N|NULL|NULL|NULL|NULL|NULL|NULL
CREATE ICEBERG TABLE sales CATALOG = glue CATALOG_NAMESPACE = 'shop.eu' AS SELECT id FROM events;
--> Table SALES successfully created.
CREATE ICEBERG TABLE parts (id INT, day DATE) PARTITION BY (day) STORAGE_SERIALIZATION_POLICY = COMPATIBLE;
--> Table PARTS successfully created.
--> notice: PARTITION BY does nothing here: readers skip files by the bounds of their columns
--> notice: STORAGE_SERIALIZATION_POLICY has no meaning here, and does nothing
CREATE TABLE plain LIKE events;
--> Table PLAIN successfully created.
SHOW ICEBERG TABLES;
--> created_on|name|database_name|schema_name|owner|external_volume_name|catalog_name|iceberg_table_type|catalog_namespace|base_location|comment|publish_error
--> 2025-03-01T12:00:00|EVENTS|PENSTOCK|PUBLIC||vol|SNOWFLAKE|MANAGED|NULL|events/|clicks|NULL
--> 2025-03-01T12:00:00|PARTS|PENSTOCK|PUBLIC||NULL|SNOWFLAKE|MANAGED|NULL|NULL||NULL
--> 2025-03-01T12:00:00|SALES|PENSTOCK|PUBLIC||NULL|GLUE|MANAGED|shop.eu|NULL||NULL
SELECT SYSTEM$GET_ICEBERG_TABLE_INFORMATION('plain');
--> error 000603: line 1, column 1: publish table "PLAIN": it is not an Iceberg table; set its option Iceberg, or its CATALOG in a statement
SELECT SYSTEM$GET_ICEBERG_TABLE_INFORMATION('events');
--> error 000603: line 1, column 1: publish table "EVENTS": this process has no publisher; open the DB with Options{Iceberg: iceberg.Publisher{}}
SELECT SYSTEM$GET_ICEBERG_TABLE_INFORMATION('missing');
--> error 002003: line 1, column 1: table "MISSING" does not exist
SELECT SYSTEM$GET_ICEBERG_TABLE_INFORMATION(events);
--> error 100103: line 1, column 45: TABLE_NAME of SYSTEM$GET_ICEBERG_TABLE_INFORMATION must be a constant string
ALTER ICEBERG TABLE events REFRESH;
--> error 000603: line 1, column 1: publish table "EVENTS": this process has no publisher; open the DB with Options{Iceberg: iceberg.Publisher{}}

-- A CATALOG turns publishing on and off.
ALTER TABLE plain SET CATALOG = 'SNOWFLAKE';
--> Statement executed successfully.
--> notice: CATALOG on a plain table works here, but not in Snowflake
ALTER ICEBERG TABLE events UNSET CATALOG;
--> Statement executed successfully.
--> notice: UNSET CATALOG works here, but not in Snowflake
ALTER ICEBERG TABLE sales UNSET CATALOG_NAMESPACE;
--> Statement executed successfully.
DROP ICEBERG TABLE parts;
--> PARTS successfully dropped.
DROP ICEBERG TABLE IF EXISTS parts;
--> Drop statement executed successfully (PARTS already dropped).
SHOW ICEBERG TABLES;
--> created_on|name|database_name|schema_name|owner|external_volume_name|catalog_name|iceberg_table_type|catalog_namespace|base_location|comment|publish_error
--> 2025-03-01T12:00:00|PLAIN|PENSTOCK|PUBLIC||vol|SNOWFLAKE|MANAGED|NULL|events/|clicks|NULL
--> 2025-03-01T12:00:00|SALES|PENSTOCK|PUBLIC||NULL|GLUE|MANAGED|NULL|NULL||NULL
SHOW TABLES;
--> created_on|name|database_name|schema_name|kind|comment|cluster_by|rows|bytes|owner|retention_time|enable_schema_evolution|error_logging|is_iceberg
--> 2025-03-01T12:00:00|EVENTS|PENSTOCK|PUBLIC|TABLE|clicks||1|571||0|N|N|N
--> 2025-03-01T12:00:00|PLAIN|PENSTOCK|PUBLIC|TABLE|clicks||0|0||0|N|N|Y
--> 2025-03-01T12:00:00|SALES|PENSTOCK|PUBLIC|TABLE|||1|211||0|N|N|Y

CREATE ICEBERG TABLE bad (id INT) ICEBERG_VERSION = 3;
--> error 001008: line 1, column 35: ICEBERG_VERSION is "3", and must be one of 2
CREATE ICEBERG TABLE bad (id INT) CATALOG_NAMESPACE = 'shop';
--> error 000603: line 1, column 1: the Iceberg namespace "shop" needs an Iceberg catalog
CREATE ICEBERG TABLE bad (id INT) CATALOG = 'glue' CATALOG_NAMESPACE = 'shop.';
--> error 000603: line 1, column 1: the Iceberg namespace "shop." has an empty part
CREATE ICEBERG TABLE bad (id INT) CATALOG = 'glue' CATALOG_TABLE_NAME = 'theirs';
--> error 000002: line 1, column 52: CATALOG_TABLE_NAME, which reads another program's Iceberg table, is not supported; export the table's rows with the program that writes it, and COPY those files
CREATE ICEBERG TABLE bad (id FIXED(x));
--> error 000603: line 1, column 1: column "ID": type "BINARY(x)": the length must be from 1 to 67108864
CREATE TABLE bad (id INT) BASE_LOCATION = 'x';
--> error 001006: line 1, column 27: there is no option BASE_LOCATION here
