-- Stages, and the statements on their files.
CREATE TABLE t (a INT, b STRING);
--> Table T successfully created.
CREATE FILE FORMAT semi FIELD_DELIMITER = ';';
--> File format SEMI successfully created.
CREATE STAGE inbox FILE_FORMAT = semi COPY_OPTIONS = (ON_ERROR = 'skip_file') DIRECTORY = (ENABLE = TRUE)
  ENCRYPTION = (TYPE = 'SNOWFLAKE_SSE') COMMENT = 'drop box';
--> Stage area INBOX successfully created.
--> notice: ENCRYPTION has no meaning here: files are encrypted only if their storage does that by itself
CREATE STAGE inbox;
--> error 002002: line 1, column 1: stage "INBOX" already exists
CREATE OR REPLACE TEMPORARY STAGE inbox;
--> Stage area INBOX successfully created.
SHOW STAGES LIKE 'inbox';
--> created_on|name|database_name|schema_name|url|has_credentials|has_encryption_key|owner|comment|region|type|cloud|notification_channel|storage_integration|endpoint|owner_role_type|directory_enabled
--> 2025-03-01T12:00:00|INBOX|PENSTOCK|PUBLIC||N|N|NULL|drop box|NULL|INTERNAL|NULL|NULL|NULL|NULL|NULL|Y
--> 2025-03-01T12:00:00|INBOX|PENSTOCK|PUBLIC||N|N|NULL||NULL|INTERNAL TEMPORARY|NULL|NULL|NULL|NULL|NULL|Y
DROP STAGE inbox;
--> INBOX successfully dropped.
CREATE STAGE "my stage/1" FILE_FORMAT = (TYPE = ORC);
--> Stage area my stage/1 successfully created.
CREATE STAGE remote URL = 'test://bucket/in' CREDENTIALS = (AWS_KEY_ID = 'id' AWS_SECRET_KEY = 'hush') ENDPOINT = 'localhost:9000';
--> Stage area REMOTE successfully created.
--> notice: ENDPOINT with a URL that is not s3compat:// works here, but not in Snowflake
ALTER STAGE remote SET CREDENTIALS = (AZURE_SAS_TOKEN = 'hush') COMMENT = 'rotated';
--> Statement executed successfully.
--reopen
SHOW STAGES;
--> created_on|name|database_name|schema_name|url|has_credentials|has_encryption_key|owner|comment|region|type|cloud|notification_channel|storage_integration|endpoint|owner_role_type|directory_enabled
--> 2025-03-01T12:00:00|my stage/1|PENSTOCK|PUBLIC||N|N|NULL||NULL|INTERNAL|NULL|NULL|NULL|NULL|NULL|Y
--> 2025-03-01T12:00:00|in|PENSTOCK|PUBLIC|test://|N|N|NULL||NULL|EXTERNAL|NULL|NULL|NULL|NULL|NULL|Y
--> 2025-03-01T12:00:00|INBOX|PENSTOCK|PUBLIC||N|N|NULL|drop box|NULL|INTERNAL|NULL|NULL|NULL|NULL|NULL|Y
--> 2025-03-01T12:00:00|REMOTE|PENSTOCK|PUBLIC|test://bucket/in/|Y|N|NULL|rotated|NULL|EXTERNAL|NULL|NULL|NULL|localhost:9000|NULL|Y
DESC STAGE inbox;
--> parent_property|property|property_type|property_value|property_default
--> STAGE_FILE_FORMAT|FORMAT_NAME|String|PENSTOCK.PUBLIC.SEMI|
--> STAGE_COPY_OPTIONS|ON_ERROR|String|SKIP_FILE|ABORT_STATEMENT
--> STAGE_COPY_OPTIONS|SIZE_LIMIT|Long||
--> STAGE_COPY_OPTIONS|MATCH_BY_COLUMN_NAME|String|NONE|NONE
--> STAGE_COPY_OPTIONS|PURGE|Boolean|false|false
--> STAGE_COPY_OPTIONS|RETURN_FAILED_ONLY|Boolean|false|false
--> STAGE_COPY_OPTIONS|ENFORCE_LENGTH|Boolean|true|true
--> STAGE_COPY_OPTIONS|TRUNCATECOLUMNS|Boolean|false|false
--> STAGE_COPY_OPTIONS|FORCE|Boolean|false|false
--> STAGE_COPY_OPTIONS|LOAD_UNCERTAIN_FILES|Boolean|false|false
--> STAGE_LOCATION|URL|String||
--> DIRECTORY|ENABLE|Boolean|true|true
DESC STAGE "my stage/1";
--> parent_property|property|property_type|property_value|property_default
--> STAGE_FILE_FORMAT|TYPE|String|ORC|CSV
--> STAGE_FILE_FORMAT|TRIM_SPACE|Boolean|false|false
--> STAGE_FILE_FORMAT|NULL_IF|List|[\\N]|[\\N]
--> STAGE_FILE_FORMAT|REPLACE_INVALID_CHARACTERS|Boolean|false|false
--> STAGE_COPY_OPTIONS|ON_ERROR|String|ABORT_STATEMENT|ABORT_STATEMENT
--> STAGE_COPY_OPTIONS|SIZE_LIMIT|Long||
--> STAGE_COPY_OPTIONS|MATCH_BY_COLUMN_NAME|String|NONE|NONE
--> STAGE_COPY_OPTIONS|PURGE|Boolean|false|false
--> STAGE_COPY_OPTIONS|RETURN_FAILED_ONLY|Boolean|false|false
--> STAGE_COPY_OPTIONS|ENFORCE_LENGTH|Boolean|true|true
--> STAGE_COPY_OPTIONS|TRUNCATECOLUMNS|Boolean|false|false
--> STAGE_COPY_OPTIONS|FORCE|Boolean|false|false
--> STAGE_COPY_OPTIONS|LOAD_UNCERTAIN_FILES|Boolean|false|false
--> STAGE_LOCATION|URL|String||
--> DIRECTORY|ENABLE|Boolean|true|true

--put inbox a.csv 1;x
--put inbox day/a.csv 2;y
--put inbox day/b.txt 3;z
LIST @inbox;
--> name|size|md5|last_modified
--> inbox/a.csv|3|8c3fc9a623b18e594f4f5d25f3a31c9d|Sat, 1 Mar 2025 12:00:00 GMT
--> inbox/day/a.csv|3|56618ff4be69d78de30373ba9edf9322|Sat, 1 Mar 2025 12:00:00 GMT
--> inbox/day/b.txt|3|71d31dfc46ad9faa2dd67a990c7f0bfe|Sat, 1 Mar 2025 12:00:00 GMT
LS @public.inbox/day PATTERN = '.*[.]txt';
--> name|size|md5|last_modified
--> inbox/day/b.txt|3|71d31dfc46ad9faa2dd67a990c7f0bfe|Sat, 1 Mar 2025 12:00:00 GMT
LS '@inbox' PATTERN = '.*/a.csv';
--> name|size|md5|last_modified
--> inbox/a.csv|3|8c3fc9a623b18e594f4f5d25f3a31c9d|Sat, 1 Mar 2025 12:00:00 GMT
--> inbox/day/a.csv|3|56618ff4be69d78de30373ba9edf9322|Sat, 1 Mar 2025 12:00:00 GMT
LS @inbox PATTERN = 'a.csv)|(.*';
--> error 001008: line 1, column 11: PATTERN is "'a.csv)|(.*'", and must be a regular expression such as '.*[.]csv'
LS @"my stage/1"/nothing;
--> name|size|md5|last_modified
SELECT * FROM DIRECTORY(@inbox) WHERE relative_path LIKE 'day/%';
--> RELATIVE_PATH|SIZE|LAST_MODIFIED|MD5|ETAG|FILE_URL
--> day/a.csv|3|2025-03-01T12:00:00|56618ff4be69d78de30373ba9edf9322|56618ff4be69d78de30373ba9edf9322|@PENSTOCK.PUBLIC.INBOX/day/a.csv
--> day/b.txt|3|2025-03-01T12:00:00|71d31dfc46ad9faa2dd67a990c7f0bfe|71d31dfc46ad9faa2dd67a990c7f0bfe|@PENSTOCK.PUBLIC.INBOX/day/b.txt
ALTER STAGE inbox REFRESH SUBPATH = 'day';
--> file|status|description
--> notice: a stage's directory is always fresh, so there is nothing to refresh
--put ~ mine.csv 4
--put %t own.csv 5,w
LS @~;
--> name|size|md5|last_modified
--> mine.csv|1|a87ff679a2f3e71d9181a67b7542122c|Sat, 1 Mar 2025 12:00:00 GMT
LS @penstock.public.%t;
--> name|size|md5|last_modified
--> own.csv|3|e096c74b06e01c44eb564b9d91d69c7a|Sat, 1 Mar 2025 12:00:00 GMT
LIST @remote;
--> error 000603: line 1, column 1: the stage "REMOTE" lacks its CREDENTIALS, which are never stored; give them in Options.Credentials, or by ALTER STAGE ... SET CREDENTIALS
ALTER STAGE remote SET CREDENTIALS = (AZURE_SAS_TOKEN = 'hush');
--> Statement executed successfully.
--put remote r.csv 6,v
REMOVE @remote;
--> name|result
--> test://bucket/in/r.csv|removed
RM @inbox PATTERN = '.*txt';
--> name|result
--> inbox/day/b.txt|removed

-- The stage keeps the format that it named, whatever schema is current.
CREATE SCHEMA other;
--> Schema OTHER successfully created.
CREATE FILE FORMAT semi TYPE = JSON;
--> File format SEMI successfully created.
ALTER STAGE public.inbox RENAME TO moved;
--> Statement executed successfully.
COPY INTO public.t FROM @moved;
--> file|status|rows_parsed|rows_loaded|error_limit|errors_seen|first_error|first_error_line|first_error_character|first_error_column_name
--> moved/a.csv|LOADED|1|1|1|0|NULL|NULL|NULL|NULL
--> moved/day/a.csv|LOADED|1|1|1|0|NULL|NULL|NULL|NULL
ALTER STAGE moved SET FILE_FORMAT = (FIELD_DELIMITER = NONE);
--> Statement executed successfully.
COPY INTO public.t FROM @moved/day FORCE = TRUE;
--> file|status|rows_parsed|rows_loaded|error_limit|errors_seen|first_error|first_error_line|first_error_character|first_error_column_name
--> moved/day/a.csv|LOAD_FAILED|1|0|1|1|the record "2;y" has 1 fields, but the columns to load are 2; the FIELD_DELIMITER looks to be ";"|1|4|"T"["B":2]
CREATE OR ALTER STAGE moved URL = 'test://bucket/';
--> error 001006: line 1, column 1: a stage cannot change between internal and external; use OR REPLACE
CREATE OR ALTER STAGE moved FILE_FORMAT = public.semi;
--> Stage area MOVED successfully created.
COPY INTO public.t FROM @moved/day;
--> Copy executed with 0 files processed.
COPY INTO public.t FROM @moved/day FORCE = TRUE;
--> file|status|rows_parsed|rows_loaded|error_limit|errors_seen|first_error|first_error_line|first_error_character|first_error_column_name
--> moved/day/a.csv|LOADED|1|1|1|0|NULL|NULL|NULL|NULL
CREATE OR REPLACE STAGE moved;
--> Stage area MOVED successfully created.
LS @moved;
--> name|size|md5|last_modified
DROP STAGE moved;
--> MOVED successfully dropped.
LS @moved;
--> error 002003: line 1, column 1: stage "OTHER.MOVED" does not exist
USE SCHEMA public;
--> Statement executed successfully.

-- What is refused, with no secret shown, and with the old stage left as it was.
CREATE OR REPLACE STAGE remote URL = 'test://user:hush@bucket/';
--> error 000603: line 1, column 1: the test URL has credentials or a query, which would be stored; give them as its credentials
CREATE OR REPLACE STAGE remote URL = 'test://bucket/?sig=hush';
--> error 000603: line 1, column 1: the test URL has credentials or a query, which would be stored; give them as its credentials
CREATE OR REPLACE STAGE remote URL = 'test://bucket/' CREDENTIALS = 'hush';
--> error 001008: line 1, column 55: CREDENTIALS must be options in parentheses, each NAME = value
CREATE OR REPLACE STAGE remote URL = 'test://bucket/' CREDENTIALS = (AWS_SECRET_KEY 'hush');
--> error 001003: line 1, column 85: syntax error: expected ), found something else
CREATE OR REPLACE STAGE remote URL = 'test://bucket/' CREDENTIALS = (AWS_SECRET = 'hush');
--> error 001006: line 1, column 70: there is no option AWS_SECRET here; did you mean AWS_SECRET_KEY?
CREATE OR REPLACE STAGE remote URL = 'test://bucket/' ENCRYPTION = (MASTER_KEY = 'hush');
--> error 000002: line 1, column 55: client-side encryption, with a MASTER_KEY, is not supported; have the storage service encrypt the files, as with the TYPE AWS_SSE_KMS
CREATE OR REPLACE STAGE remote URL = 'ftp://bucket/';
--> error 000603: line 1, column 1: stage "REMOTE": Options.Backends has no opener for "ftp" URLs
CREATE OR REPLACE STAGE remote URL = 'internal://user/';
--> error 000603: line 1, column 1: stage "REMOTE": Options.Backends has no opener for "internal" URLs
CREATE OR REPLACE STAGE remote URL = '/data';
--> error 001008: line 1, column 32: the URL must start with a scheme, as in 's3://bucket/path/' or 'file:///folder/'
CREATE OR REPLACE STAGE remote URL = 'file:///data';
--> error 000603: line 1, column 1: the path "/data" does not lead into a folder that Options.LocalFolders allows statements to touch
CREATE OR REPLACE STAGE remote FILE_FORMAT = nothing;
--> error 002003: line 1, column 1: file format "NOTHING" does not exist
CREATE OR REPLACE STAGE remote COPY_OPTIONS = (ON_ERROR = SOMETIMES);
--> error 001008: line 1, column 48: ON_ERROR is "SOMETIMES", and must be ABORT_STATEMENT, CONTINUE, SKIP_FILE, SKIP_FILE_n or 'SKIP_FILE_n%'
CREATE OR REPLACE STAGE remote COPY_OPTIONS = (PURG = TRUE);
--> error 001006: line 1, column 48: there is no option PURG here; did you mean PURGE?
CREATE OR REPLACE STAGE remote CREDENTIALS = (AWS_KEY_ID = 'hush');
--> error 001006: line 1, column 32: the option CREDENTIALS goes only with a URL of remote storage
CREATE OR REPLACE STAGE remote URL = 'test://bucket/' STORAGE_INTEGRATION = nothing;
--> error 002003: line 1, column 1: integration "NOTHING" does not exist
ALTER STAGE "my stage/1" SET URL = 'test://bucket/';
--> error 001006: line 1, column 30: an internal stage cannot be given a URL, which would strand its files
ALTER STAGE remote SET URL = 'test://bucket/other/';
--> Statement executed successfully.
SHOW STAGES LIKE 'remote';
--> created_on|name|database_name|schema_name|url|has_credentials|has_encryption_key|owner|comment|region|type|cloud|notification_channel|storage_integration|endpoint|owner_role_type|directory_enabled
--> 2025-03-01T12:00:00|REMOTE|PENSTOCK|PUBLIC|test://bucket/other/|Y|N|NULL|rotated|NULL|EXTERNAL|NULL|NULL|NULL|localhost:9000|NULL|Y
LS inbox;
--> error 001003: line 1, column 4: syntax error: expected a location, such as @stage/path, found "inbox"
LS @remote/../x;
--> name|size|md5|last_modified
--> error 000603: stage "REMOTE": list "../x": invalid path: it has a ".." part
PUT file:///data/a.csv @~;
--> error 000603: line 1, column 1: the path "/data/a.csv" does not lead into a folder that Options.LocalFolders allows statements to touch
GET @~ file:///data/;
--> error 000603: line 1, column 1: the path "/data/" does not lead into a folder that Options.LocalFolders allows statements to touch
