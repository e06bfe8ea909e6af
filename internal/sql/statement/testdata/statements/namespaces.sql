-- A lake starts with one database and one schema.
SHOW DATABASES;
--> created_on|name|is_default|is_current|origin|owner|comment|options|retention_time|kind
--> NULL|PENSTOCK|Y|Y|||||0|STANDARD
SHOW SCHEMAS;
--> created_on|name|is_default|is_current|database_name|owner|comment|options|retention_time
--> NULL|PUBLIC|N|Y|PENSTOCK||||0
-- What is created becomes current.
CREATE TRANSIENT DATABASE shop COMMENT = 'it''s ours' DATA_RETENTION_TIME_IN_DAYS = 1;
--> Database SHOP successfully created.
--> notice: DATA_RETENTION_TIME_IN_DAYS has no meaning here, and does nothing
CREATE SCHEMA landing WITH MANAGED ACCESS COMMENT = 'raw files';
--> Schema LANDING successfully created.
--> notice: WITH MANAGED ACCESS has no meaning here, and does nothing
CREATE TABLE parcels (id INT);
--> Table PARCELS successfully created.
CREATE TABLE shop..depots (id INT);
--> Table DEPOTS successfully created.
SHOW DATABASES LIKE 'sh%';
--> created_on|name|is_default|is_current|origin|owner|comment|options|retention_time|kind
--> 2025-03-01T12:00:00|SHOP|N|Y|||it's ours|TRANSIENT|0|STANDARD
SHOW SCHEMAS;
--> created_on|name|is_default|is_current|database_name|owner|comment|options|retention_time
--> 2025-03-01T12:00:00|LANDING|N|Y|SHOP||raw files||0
--> 2025-03-01T12:00:00|PUBLIC|N|N|SHOP||||0
DESC DATABASE shop;
--> created_on|name|kind
--> 2025-03-01T12:00:00|LANDING|SCHEMA
--> 2025-03-01T12:00:00|PUBLIC|SCHEMA
DESC SCHEMA landing;
--> created_on|name|kind
--> 2025-03-01T12:00:00|PARCELS|TABLE
CREATE DATABASE shop;
--> error 002002: line 1, column 1: database "SHOP" already exists
CREATE DATABASE IF NOT EXISTS shop;
--> SHOP already exists, statement succeeded.
CREATE SCHEMA nowhere.s;
--> error 002003: line 1, column 1: database "NOWHERE" does not exist
CREATE TABLE nowhere.t (id INT);
--> error 002003: line 1, column 1: schema "SHOP.NOWHERE" does not exist
CREATE DATABASE a.b;
--> error 001003: line 1, column 17: this name has too many parts for DATABASE
CREATE SCHEMA a.b.c;
--> error 001003: line 1, column 15: this name has too many parts for SCHEMA
CREATE DATABASE copied CLONE shop;
--> error 000002: line 1, column 24: CREATE DATABASE ... CLONE is not supported; GET_DDL gives the statements that make the object, and INSERT ... SELECT copies a table's rows
CREATE SCHEMA s COMMENTS = 'x';
--> error 001006: line 1, column 17: there is no option COMMENTS here; did you mean COMMENT?
CREATE SCHEMA s DEFAULT_DDL_COLLATION = 'en-ci';
--> error 000002: line 1, column 17: a collation is not supported; text is compared by its bytes, so use UPPER or ILIKE to ignore case
CREATE SCHEMA "semi;colon.'dot";
--> Schema semi;colon.'dot successfully created.
-- USE
USE penstock;
--> Statement executed successfully.
DESC SCHEMA landing;
--> error 002003: line 1, column 1: schema "PENSTOCK.LANDING" does not exist
USE shop.landing;
--> Statement executed successfully.
DESC SCHEMA landing;
--> created_on|name|kind
--> 2025-03-01T12:00:00|PARCELS|TABLE
USE DATABASE IDENTIFIER('shop');
--> Statement executed successfully.
USE SCHEMA missing;
--> error 002003: line 1, column 1: schema "SHOP.MISSING" does not exist
USE DATABASE missing;
--> error 002003: line 1, column 1: database "MISSING" does not exist
USE ROLE sysadmin;
--> Statement executed successfully.
--> notice: USE ROLE has no meaning here, and does nothing
USE WAREHOUSE small_wh;
--> Statement executed successfully.
--> notice: USE WAREHOUSE has no meaning here, and does nothing
USE SECONDARY ROLES ALL;
--> Statement executed successfully.
--> notice: USE SECONDARY ROLES has no meaning here, and does nothing
--reopen
SHOW SCHEMAS IN ACCOUNT;
--> created_on|name|is_default|is_current|database_name|owner|comment|options|retention_time
--> NULL|PUBLIC|N|Y|PENSTOCK||||0
--> 2025-03-01T12:00:00|semi;colon.'dot|N|N|SHOP||||0
--> 2025-03-01T12:00:00|LANDING|N|N|SHOP||raw files||0
--> 2025-03-01T12:00:00|PUBLIC|N|N|SHOP||||0
SHOW SCHEMAS IN missing;
--> error 002003: line 1, column 1: database "MISSING" does not exist
-- A schema that was dropped stays so, and takes its contents with it.
DROP SCHEMA shop.public;
--> PUBLIC successfully dropped.
CREATE TABLE shop.landing.more (id INT);
--> Table MORE successfully created.
DESC DATABASE shop;
--> created_on|name|kind
--> 2025-03-01T12:00:00|semi;colon.'dot|SCHEMA
--> 2025-03-01T12:00:00|LANDING|SCHEMA
CREATE OR REPLACE SCHEMA shop.landing;
--> Schema LANDING successfully created.
DESC SCHEMA shop.landing;
--> created_on|name|kind
CREATE TABLE parcels (id INT);
--> Table PARCELS successfully created.
DROP DATABASE shop CASCADE;
--> SHOP successfully dropped.
CREATE TABLE parcels (id INT);
--> error 002003: line 1, column 1: database "SHOP" does not exist
DROP DATABASE shop;
--> error 002003: line 1, column 1: database "SHOP" does not exist
DROP SCHEMA IF EXISTS shop.landing;
--> Drop statement executed successfully (LANDING already dropped).
DESC DATABASE shop;
--> error 002003: line 1, column 1: database "SHOP" does not exist
CREATE DATABASE shop;
--> Database SHOP successfully created.
DESC DATABASE shop;
--> created_on|name|kind
--> 2025-03-01T12:00:00|PUBLIC|SCHEMA

-- What has been dropped is not current, and a backslash makes a wildcard plain.
CREATE DATABASE a_b;
--> Database A_B successfully created.
CREATE DATABASE axb;
--> Database AXB successfully created.
SHOW DATABASES LIKE 'a\\_b';
--> created_on|name|is_default|is_current|origin|owner|comment|options|retention_time|kind
--> 2025-03-01T12:00:00|A_B|N|N|||||0|STANDARD
DROP SCHEMA public;
--> PUBLIC successfully dropped.
SELECT CURRENT_DATABASE(), CURRENT_SCHEMA();
--> CURRENT_DATABASE()|CURRENT_SCHEMA()
--> AXB|NULL
DROP DATABASE axb;
--> AXB successfully dropped.
SELECT CURRENT_DATABASE(), CURRENT_SCHEMA(), CURRENT_VERSION();
--> CURRENT_DATABASE()|CURRENT_SCHEMA()|CURRENT_VERSION()
--> NULL|NULL|NULL
--> notice: CURRENT_VERSION has no meaning here, and is NULL
