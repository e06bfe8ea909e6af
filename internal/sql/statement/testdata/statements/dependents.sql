-- A pipe follows its table as that is changed, replaced, renamed and dropped.
CREATE DATABASE d;
--> Database D successfully created.
CREATE TABLE t (a INT);
--> Table T successfully created.
CREATE FILE FORMAT f;
--> File format F successfully created.
CREATE STAGE s FILE_FORMAT = f;
--> Stage area S successfully created.
CREATE PIPE p AUTO_INGEST = TRUE AS COPY INTO t FROM @s;
--> Pipe P successfully created.
--put d.public.s 1.csv 1\n
SELECT * FROM t;
--> A
--> 1
CREATE OR REPLACE TABLE t (a INT, b TEXT);
--> Table T successfully created.
--put d.public.s 2.csv 2,two\n
SELECT * FROM t;
--> A|B
--> 2|two
ALTER TABLE t ADD c BOOLEAN;
--> Statement executed successfully.
--put d.public.s 3.csv 3,three,true\n
ALTER TABLE t RENAME TO u;
--> Statement executed successfully.
SELECT PARSE_JSON(SYSTEM$PIPE_STATUS('p')):executionState::TEXT AS state;
--> STATE
--> STOPPED_MISSING_TABLE
--put d.public.s 4.csv 4,four,false\n
ALTER TABLE u RENAME TO t;
--> Statement executed successfully.
SELECT * FROM t ORDER BY a;
--> A|B|C
--> 2|two|NULL
--> 3|three|true
--> 4|four|false
COMMENT ON PIPE p IS 'a pipe';
--> Statement executed successfully.
COMMENT ON STAGE s IS 'a stage';
--> Statement executed successfully.
COMMENT ON FILE FORMAT f IS 'a format';
--> Statement executed successfully.
SHOW PIPES;
--> created_on|name|database_name|schema_name|definition|owner|notification_channel|comment|integration|pattern|error_integration|owner_role_type|invalid_reason|kind
--> 2025-03-01T12:00:00|P|D|PUBLIC|COPY INTO t FROM @s|NULL|watch|a pipe|NULL|NULL|NULL|NULL|NULL|STAGE
SHOW STAGES;
--> created_on|name|database_name|schema_name|url|has_credentials|has_encryption_key|owner|comment|region|type|cloud|notification_channel|storage_integration|endpoint|owner_role_type|directory_enabled
--> 2025-03-01T12:00:00|S|D|PUBLIC||N|N|NULL|a stage|NULL|INTERNAL|NULL|NULL|NULL|NULL|NULL|Y
DROP DATABASE d;
--> D successfully dropped.
SHOW PIPES IN ACCOUNT;
--> created_on|name|database_name|schema_name|definition|owner|notification_channel|comment|integration|pattern|error_integration|owner_role_type|invalid_reason|kind
SHOW TABLES IN ACCOUNT;
--> created_on|name|database_name|schema_name|kind|comment|cluster_by|rows|bytes|owner|retention_time|enable_schema_evolution|error_logging|is_iceberg
SHOW STAGES LIKE 's' IN ACCOUNT;
--> created_on|name|database_name|schema_name|url|has_credentials|has_encryption_key|owner|comment|region|type|cloud|notification_channel|storage_integration|endpoint|owner_role_type|directory_enabled
