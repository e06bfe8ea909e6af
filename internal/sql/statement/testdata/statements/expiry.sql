-- Row expiry.
CREATE TABLE visits (id INT, "seen at" TIMESTAMP_LTZ, day DATE) EXPIRE_BY = "seen at" EXPIRE_AFTER = '720 hours';
--> Table VISITS successfully created.
--> notice: EXPIRE_BY works here, but not in Snowflake
SELECT GET_DDL('TABLE', 'visits') AS ddl;
--> DDL
--> CREATE OR REPLACE TABLE VISITS (\n	ID INT,\n	"seen at" TIMESTAMP_LTZ,\n	DAY DATE\n) EXPIRE_BY = 'seen at' EXPIRE_AFTER = '30 days';
ALTER TABLE visits RENAME COLUMN "seen at" TO seen;
--> Statement executed successfully.
ALTER TABLE visits DROP COLUMN seen;
--> error 000603: line 1, column 1: alter table "VISITS": the table's rows expire by column "SEEN"; change or remove that option first
ALTER TABLE visits SET EXPIRE_AFTER = '60 Minutes';
--> Statement executed successfully.
--> notice: EXPIRE_AFTER works here, but not in Snowflake
SELECT GET_DDL('TABLE', 'visits') AS ddl;
--> DDL
--> CREATE OR REPLACE TABLE VISITS (\n	ID INT,\n	SEEN TIMESTAMP_LTZ,\n	DAY DATE\n) EXPIRE_BY = 'SEEN' EXPIRE_AFTER = '1 hour';
ALTER TABLE visits SET EXPIRE_BY = 'day';
--> Statement executed successfully.
--> notice: EXPIRE_BY works here, but not in Snowflake
ALTER TABLE visits DROP COLUMN seen;
--> Statement executed successfully.
ALTER TABLE visits SET EXPIRE_BY = id;
--> error 001008: line 1, column 24: rows expire by a DATE or a timestamp, and column "ID" is INT
ALTER TABLE visits SET EXPIRE_BY = dya;
--> error 001008: line 1, column 24: the option EXPIRE_BY: there is no column "DYA"; did you mean DAY?
ALTER TABLE visits SET EXPIRE_AFTER = 30;
--> error 001008: line 1, column 24: EXPIRE_AFTER is "30", and must be a whole number of days, hours, minutes or seconds, above zero, such as '30 days'
ALTER TABLE visits SET EXPIRE_AFTER = '0 days';
--> error 001008: line 1, column 24: EXPIRE_AFTER is "'0 days'", and must be a whole number of days, hours, minutes or seconds, above zero, such as '30 days'
ALTER TABLE visits SET EXPIRE_AFTER = '1 month';
--> error 001008: line 1, column 24: EXPIRE_AFTER is "'1 month'", and must be a whole number of days, hours, minutes or seconds, above zero, such as '30 days'
ALTER TABLE visits SET EXPIRE_AFTER = '999999 days';
--> error 001008: line 1, column 24: EXPIRE_AFTER is "'999999 days'", and must be a whole number of days, hours, minutes or seconds, above zero, such as '30 days'
ALTER TABLE visits UNSET EXPIRE_BY;
--> Statement executed successfully.
--> notice: EXPIRE_BY works here, but not in Snowflake
SELECT GET_DDL('TABLE', 'visits') AS ddl;
--> DDL
--> CREATE OR REPLACE TABLE VISITS (\n	ID INT,\n	DAY DATE\n);
ALTER TABLE visits SET EXPIRE_BY = day;
--> error 001008: line 1, column 24: the options EXPIRE_BY and EXPIRE_AFTER need each other
