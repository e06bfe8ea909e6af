-- An option's value in double quotes is a string.
CREATE TABLE t (id INT, name STRING);
--> Table T successfully created.
CREATE STAGE s COMMENT = "it's ""here""";
--> Stage area S successfully created.
--put s comma.csv 1,Ann\n2,\N\n3,n/a\n4,""\n
--put s tab.txt 5	Bo|6	'C	y'|
COPY INTO t FROM (SELECT $1, $2 FROM @s) PATTERN = ".*\.csv" ON_ERROR = "continue"
  FILE_FORMAT = (TYPE = "csv" FIELD_DELIMITER = "," RECORD_DELIMITER = "\n" NULL_IF = ("\\N", "n/a", "") FIELD_OPTIONALLY_ENCLOSED_BY = """");
--> file|status|rows_parsed|rows_loaded|error_limit|errors_seen|first_error|first_error_line|first_error_character|first_error_column_name
--> s/comma.csv|LOADED|4|4|4|0|NULL|NULL|NULL|NULL
COPY INTO t FROM @s FILES = ("tab.txt")
  FILE_FORMAT = (FIELD_DELIMITER = "\t" RECORD_DELIMITER = "|" FIELD_OPTIONALLY_ENCLOSED_BY = "'" SKIP_HEADER = "0" TRIM_SPACE = "true");
--> file|status|rows_parsed|rows_loaded|error_limit|errors_seen|first_error|first_error_line|first_error_character|first_error_column_name
--> s/tab.txt|LOADED|2|2|1|0|NULL|NULL|NULL|NULL
SELECT id, name IS NULL AS missing, name FROM t ORDER BY id;
--> ID|MISSING|NAME
--> 1|false|Ann
--> 2|true|NULL
--> 3|true|NULL
--> 4|true|NULL
--> 5|false|Bo
--> 6|false|C	y
LIST @s PATTERN = ".*\\.txt";
--> name|size|md5|last_modified
--> s/tab.txt|13|c6a6cf4f42c92d6e8ad69297f5749b89|Sat, 1 Mar 2025 12:00:00 GMT
CREATE STAGE outside URL = "test://bucket/in/";
--> Stage area OUTSIDE successfully created.
SELECT stage_name, stage_url, comment FROM information_schema.stages;
--> STAGE_NAME|STAGE_URL|COMMENT
--> in|test://|NULL
--> OUTSIDE|test://bucket/in/|NULL
--> S|NULL|it's "here"
ALTER SESSION SET TIMEZONE = "Europe/Berlin";
--> Statement executed successfully.

-- An option that names an object takes a quoted name, dots and all.
CREATE FILE FORMAT "my.fmt 1" FIELD_DELIMITER = "," NULL_IF = "n/a";
--> File format my.fmt 1 successfully created.
SELECT $2 FROM @s (FILE_FORMAT => "my.fmt 1", PATTERN => "comma.*") WHERE $1 = 3;
--> $2
--> NULL
COPY INTO t FROM @s/comma FILE_FORMAT = "my.fmt 1" VALIDATION_MODE = "RETURN_1_ROWS" FORCE = TRUE;
--> ID|NAME
--> 1|Ann
COPY INTO t FROM @s/comma FILE_FORMAT = ("my.fmt 1") VALIDATION_MODE = RETURN_1_ROWS FORCE = TRUE;
--> ID|NAME
--> 1|Ann
COPY INTO t FROM @s/comma FILE_FORMAT = (FORMAT_NAME = "PUBLIC"."my.fmt 1") VALIDATION_MODE = RETURN_1_ROWS FORCE = TRUE;
--> ID|NAME
--> 1|Ann
ALTER STAGE s SET FILE_FORMAT = (FORMAT_NAME = "my.fmt 1");
--> Statement executed successfully.
SELECT $2 FROM @s/comma WHERE $1 = 3;
--> $2
--> NULL
COPY INTO t FROM @s FILE_FORMAT = "";
--> error 000904: line 1, column 1: "\"\"" is not a name
CREATE NOTIFICATION INTEGRATION "my.alerts" TYPE = "QUEUE" DIRECTION = "OUTBOUND" NOTIFICATION_PROVIDER = "GCP_PUBSUB" GCP_PUBSUB_TOPIC_NAME = "projects/p/topics/t";
--> Integration my.alerts successfully created.
CREATE PIPE p ERROR_INTEGRATION = "my.alerts" AS COPY INTO t FROM @s PATTERN = ".*[.]csv";
--> Pipe P successfully created.
--> notice: error notifications go to Options.OnPipeError, and not to the queue of "my.alerts"
SELECT pattern FROM information_schema.pipes;
--> PATTERN
--> .*[.]csv
