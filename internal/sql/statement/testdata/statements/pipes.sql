CREATE TABLE t (id INT, name STRING);
--> Table T successfully created.
CREATE FILE FORMAT f TYPE = CSV;
--> File format F successfully created.
CREATE STAGE s FILE_FORMAT = f;
--> Stage area S successfully created.
--put s in/before.csv 0,before\n
CREATE PIPE p AUTO_INGEST = TRUE COMMENT = 'it''s mine' AS COPY INTO t FROM @s/in/ PATTERN = '.*[.]csv';
--> Pipe P successfully created.
CREATE PIPE p AS COPY INTO t FROM @s;
--> error 002002: line 1, column 1: pipe "P" already exists
CREATE PIPE IF NOT EXISTS p AS COPY INTO missing FROM @s;
--> P already exists, statement succeeded.
--put s in/a.csv 1,a\n
--put s in/a.txt 9,no\n
SELECT * FROM t;
--> ID|NAME
--> 1|a
SHOW PIPES;
--> created_on|name|database_name|schema_name|definition|owner|notification_channel|comment|integration|pattern|error_integration|owner_role_type|invalid_reason|kind
--> 2025-03-01T12:00:00|P|PENSTOCK|PUBLIC|COPY INTO t FROM @s/in/ PATTERN = '.*[.]csv'|NULL|watch|it's mine|NULL|.*[.]csv|NULL|NULL|NULL|STAGE
SHOW PIPES LIKE 'x%';
--> created_on|name|database_name|schema_name|definition|owner|notification_channel|comment|integration|pattern|error_integration|owner_role_type|invalid_reason|kind
ALTER PIPE p REFRESH MODIFIED_AFTER = '2100-01-01T00:00:00-07:00';
--> File|Status
ALTER PIPE p REFRESH PREFIX = 'other';
--> File|Status
ALTER PIPE p REFRESH;
--> File|Status
--> in/before.csv|SENT
ALTER PIPE p REFRESH MODIFIED_AFTER = '2000-01-01T00:00:00Z';
--> File|Status
--> notice: a MODIFIED_AFTER of over 7 days ago works here, but not in Snowflake
ALTER PIPE p REFRESH MODIFIED_AFTER = 'soon';
--> error 001008: line 1, column 22: MODIFIED_AFTER is "'soon'", and must be a timestamp such as '2026-01-31T08:00:00-07:00'

-- Paused, it queues. It follows its format, through a restart, with its queue and history.
ALTER PIPE p SET PIPE_EXECUTION_PAUSED = TRUE;
--> Statement executed successfully.
--put s in/b.csv 2|b\n
--reopen
SELECT SYSTEM$PIPE_STATUS('p');
--> SYSTEM$PIPE_STATUS('P')
--> {"executionState":"PAUSED","pendingFileCount":1,"oldestPendingFilePath":"in/b.csv","oldestFileTimestamp":"2025-03-01T12:00:00Z","lastIngestedFilePath":"in/before.csv","lastIngestedTimestamp":"2025-03-01T12:00:00Z","notificationChannelName":"watch"}
ALTER FILE FORMAT f SET FIELD_DELIMITER = '|';
--> Statement executed successfully.
ALTER PIPE p UNSET PIPE_EXECUTION_PAUSED, COMMENT;
--> Statement executed successfully.
ALTER PIPE p REFRESH;
--> File|Status
SELECT * FROM t ORDER BY id;
--> ID|NAME
--> 0|before
--> 1|a
--> 2|b
DROP FILE FORMAT f;
--> F successfully dropped.
--put s in/c.csv 3/c\n
SELECT SYSTEM$PIPE_STATUS('p');
--> SYSTEM$PIPE_STATUS('P')
--> {"executionState":"STOPPED_FILE_FORMAT_DROPPED","pendingFileCount":1,"oldestPendingFilePath":"in/c.csv","oldestFileTimestamp":"2025-03-01T12:00:00Z","lastIngestedFilePath":"in/b.csv","lastIngestedTimestamp":"2025-03-01T12:00:00Z","error":"file format \"F\" does not exist","lastPipeErrorTimestamp":"2025-03-01T12:00:00Z","notificationChannelName":"watch"}
CREATE FILE FORMAT f TYPE = CSV FIELD_DELIMITER = '/';
--> File format F successfully created.
ALTER STAGE s SET FILE_FORMAT = (TYPE = CSV FIELD_DELIMITER = ':');
--> Statement executed successfully.
--put s in/d.csv 4:d\n
SELECT * FROM t WHERE id > 2 ORDER BY id;
--> ID|NAME
--> 3|c
--> 4|d
ALTER TABLE t RENAME TO away;
--> Statement executed successfully.
DESCRIBE PIPE p;
--> created_on|name|database_name|schema_name|definition|owner|notification_channel|comment|integration|pattern|error_integration|owner_role_type|invalid_reason|kind
--> 2025-03-01T12:00:00|P|PENSTOCK|PUBLIC|COPY INTO t FROM @s/in/ PATTERN = '.*[.]csv'|NULL|watch||NULL|.*[.]csv|NULL|NULL|table "T" does not exist|STAGE
ALTER TABLE away RENAME TO t;
--> Statement executed successfully.
ALTER STAGE s RENAME TO away;
--> Statement executed successfully.
SELECT PARSE_JSON(SYSTEM$PIPE_STATUS('p')):executionState::STRING AS state;
--> STATE
--> STOPPED_STAGE_DROPPED
ALTER STAGE away RENAME TO s;
--> Statement executed successfully.
CREATE STAGE outer_stage URL = 'test://one/';
--> Stage area OUTER_STAGE successfully created.
CREATE PIPE moved AS COPY INTO t FROM @outer_stage;
--> Pipe MOVED successfully created.
ALTER STAGE outer_stage SET URL = 'test://two/';
--> Statement executed successfully.
SELECT PARSE_JSON(SYSTEM$PIPE_STATUS('moved')):executionState::STRING AS state;
--> STATE
--> STOPPED_STAGE_ALTERED
CREATE OR ALTER PIPE moved AS COPY INTO t FROM @outer_stage;
--> Pipe MOVED successfully created.
--> notice: CREATE OR ALTER PIPE that changes more than the comment and PIPE_EXECUTION_PAUSED works here, but not in Snowflake
SELECT PARSE_JSON(SYSTEM$PIPE_STATUS('moved')):executionState::STRING AS state;
--> STATE
--> RUNNING

-- OR ALTER keeps the history, and OR REPLACE forgets it, unless it fails.
CREATE OR ALTER PIPE p AUTO_INGEST = TRUE COMMENT = 'new' PIPE_EXECUTION_PAUSED = TRUE AS COPY INTO t FROM @s/in/ PATTERN = '.*[.]csv';
--> Pipe P successfully created.
SELECT PARSE_JSON(SYSTEM$PIPE_STATUS('p')):executionState::STRING AS state;
--> STATE
--> PAUSED
CREATE OR ALTER PIPE p COMMENT = 'newer' PIPE_EXECUTION_PAUSED = FALSE AS (COPY INTO t FROM (SELECT $1::INT * 10, UPPER($2) FROM @s/in/d));
--> Pipe P successfully created.
--> notice: UPPER in a COPY works here, but not in Snowflake
--> notice: CREATE OR ALTER PIPE that changes more than the comment and PIPE_EXECUTION_PAUSED works here, but not in Snowflake
CREATE OR REPLACE PIPE p AS COPY INTO missing FROM @s;
--> error 002003: line 1, column 1: table "MISSING" does not exist
ALTER PIPE p REFRESH;
--> File|Status
DESC PIPE p;
--> created_on|name|database_name|schema_name|definition|owner|notification_channel|comment|integration|pattern|error_integration|owner_role_type|invalid_reason|kind
--> 2025-03-01T12:00:00|P|PENSTOCK|PUBLIC|COPY INTO t FROM (SELECT $1::INT * 10, UPPER($2) FROM @s/in/d)|NULL|NULL|newer|NULL|NULL|NULL|NULL|NULL|STAGE
CREATE OR REPLACE PIPE p AS COPY INTO t FROM (SELECT $1::INT * 10, UPPER($2) FROM @s/in/d);
--> Pipe P successfully created.
--> notice: UPPER in a COPY works here, but not in Snowflake
--> notice: the pipe forgot 5 files of its history and 0 queued files; a refresh will load again the files that it had loaded
ALTER PIPE p REFRESH;
--> File|Status
--> in/d.csv|SENT
SELECT * FROM t WHERE id > 3 ORDER BY id;
--> ID|NAME
--> 4|d
--> 40|D

-- Stale.
ALTER PIPE p SET PIPE_EXECUTION_PAUSED = TRUE;
--> Statement executed successfully.
--advance 360h
ALTER PIPE p SET PIPE_EXECUTION_PAUSED = FALSE;
--> error 000603: line 1, column 1: the pipe is stale: "P" has been paused for over 14 days; call SYSTEM$PIPE_FORCE_RESUME with 'STALENESS_CHECK_OVERRIDE', then REFRESH it
SELECT SYSTEM$PIPE_FORCE_RESUME('p');
--> error 000603: line 1, column 1: the pipe is stale: "P" has been paused for over 14 days; call SYSTEM$PIPE_FORCE_RESUME with 'STALENESS_CHECK_OVERRIDE', then REFRESH it
SELECT SYSTEM$PIPE_FORCE_RESUME('p', 'please');
--> error 100103: line 1, column 38: FLAGS of SYSTEM$PIPE_FORCE_RESUME must be STALENESS_CHECK_OVERRIDE, OWNERSHIP_TRANSFER_CHECK_OVERRIDE, or both with a comma between
SELECT PARSE_JSON(SYSTEM$PIPE_FORCE_RESUME('p', 'ownership_transfer_check_override, staleness_check_override')):executionState::STRING AS state;
--> STATE
--> RUNNING
--> notice: OWNERSHIP_TRANSFER_CHECK_OVERRIDE has no meaning here, and does nothing

-- Integrations.
CREATE NOTIFICATION INTEGRATION q ENABLED = TRUE TYPE = QUEUE NOTIFICATION_PROVIDER = GCP_PUBSUB GCP_PUBSUB_SUBSCRIPTION_NAME = 'projects/x/subscriptions/y';
--> Integration Q successfully created.
CREATE NOTIFICATION INTEGRATION alarm ENABLED = TRUE TYPE = QUEUE DIRECTION = OUTBOUND NOTIFICATION_PROVIDER = GCP_PUBSUB GCP_PUBSUB_TOPIC_NAME = 'projects/x/topics/y';
--> Integration ALARM successfully created.
CREATE PIPE queued AUTO_INGEST = TRUE INTEGRATION = 'Q' ERROR_INTEGRATION = alarm AS COPY INTO t FROM @s/q/;
--> Pipe QUEUED successfully created.
--> notice: error notifications go to Options.OnPipeError, and not to the queue of "ALARM"
--> notice: neither Options.Backends nor Options.EventSources can read the queue of "Q", so the pipe uses its stage's own events
SHOW PIPES LIKE 'queued';
--> created_on|name|database_name|schema_name|definition|owner|notification_channel|comment|integration|pattern|error_integration|owner_role_type|invalid_reason|kind
--> 2025-03-16T12:00:00|QUEUED|PENSTOCK|PUBLIC|COPY INTO t FROM @s/q/|NULL|watch||Q|NULL|ALARM|NULL|NULL|STAGE
DROP INTEGRATION q;
--> Q successfully dropped.
--put s q/e.csv 50:e\n
SELECT SYSTEM$PIPE_STATUS('queued');
--> SYSTEM$PIPE_STATUS('QUEUED')
--> {"executionState":"STOPPED_NOTIFICATION_INTEGRATION_DROPPED","pendingFileCount":1,"oldestPendingFilePath":"q/e.csv","oldestFileTimestamp":"2025-03-16T12:00:00Z","error":"integration \"Q\" does not exist","lastPipeErrorTimestamp":"2025-03-16T12:00:00Z","notificationChannelName":"watch"}
CREATE NOTIFICATION INTEGRATION q ENABLED = TRUE TYPE = QUEUE NOTIFICATION_PROVIDER = GCP_PUBSUB GCP_PUBSUB_SUBSCRIPTION_NAME = 'projects/x/subscriptions/y';
--> Integration Q successfully created.
SELECT * FROM t WHERE id = 50;
--> ID|NAME
--> 50|e
ALTER PIPE queued SET ERROR_INTEGRATION = alarm;
--> error 001006: line 1, column 23: the pipe has an ERROR_INTEGRATION already; UNSET it first
ALTER PIPE queued UNSET ERROR_INTEGRATION;
--> Statement executed successfully.
ALTER PIPE queued SET ERROR_INTEGRATION = alarm LOG_EVENT_LEVEL = INFO;
--> Statement executed successfully.
--> notice: error notifications go to Options.OnPipeError, and not to the queue of "ALARM"
--> notice: LOG_EVENT_LEVEL has no meaning here, and does nothing
CREATE PIPE topical AUTO_INGEST = TRUE AWS_SNS_TOPIC = 'arn:aws:sns:us-west-2:001234567890:t' AS COPY INTO t FROM @s/sns/;
--> Pipe TOPICAL successfully created.
--> notice: the topic of AWS_SNS_TOPIC is not read, and the pipe uses its stage's own events; an INTEGRATION reads a queue that is subscribed to it

-- Names in the COPY are those of the pipe's own schema.
CREATE SCHEMA other;
--> Schema OTHER successfully created.
CREATE TABLE t (v STRING);
--> Table T successfully created.
USE SCHEMA public;
--> Statement executed successfully.
CREATE PIPE other.p AUTO_INGEST = TRUE AS COPY INTO t FROM @public.s/other/;
--> Pipe P successfully created.
--put s other/a.csv elsewhere\n
SELECT * FROM other.t;
--> V
--> elsewhere

-- Streaming pipes.
CREATE PIPE live AS COPY INTO t FROM (SELECT $1:id::INT, $1:who.name::STRING FROM TABLE(DATA_SOURCE(TYPE => 'STREAMING')));
--> Pipe LIVE successfully created.
CREATE PIPE named AS COPY INTO t FROM TABLE(DATA_SOURCE(TYPE => 'STREAMING')) MATCH_BY_COLUMN_NAME = CASE_INSENSITIVE;
--> Pipe NAMED successfully created.
DESC PIPE live;
--> created_on|name|database_name|schema_name|definition|owner|notification_channel|comment|integration|pattern|error_integration|owner_role_type|invalid_reason|kind
--> 2025-03-16T12:00:00|LIVE|PENSTOCK|PUBLIC|COPY INTO t FROM (SELECT $1:id::INT, $1:who.name::STRING FROM TABLE(DATA_SOURCE(TYPE => 'STREAMING')))|NULL|NULL||NULL|NULL|NULL|NULL|NULL|STREAMING
SELECT SYSTEM$PIPE_STATUS('live');
--> SYSTEM$PIPE_STATUS('LIVE')
--> {"executionState":"RUNNING","pendingFileCount":0}
ALTER PIPE live REFRESH;
--> error 000603: line 1, column 1: pipe "LIVE": it is a streaming pipe, which has no files: its rows come from channels that name it in their options
CREATE PIPE bad AUTO_INGEST = TRUE AS COPY INTO t FROM (SELECT $1:id, $1:name FROM TABLE(DATA_SOURCE(TYPE => 'STREAMING')));
--> error 000603: line 1, column 1: a streaming pipe reads no files and keeps each bad row, so it cannot have AutoIngest
SHOW CHANNELS IN PIPE live;
--> created_on|name|database_name|schema_name|table_name|client_sequencer|row_sequencer|offset_token|parent_name|parent_domain
SHOW CHANNELS IN PIPE missing;
--> error 002003: line 1, column 1: pipe "MISSING" does not exist
SHOW CHANNELS IN TABLE missing;
--> error 002003: line 1, column 1: table "MISSING" does not exist

-- Refusals.
CREATE PIPE bad AUTO_INJEST = TRUE AS COPY INTO t FROM @s;
--> error 001006: line 1, column 17: there is no option AUTO_INJEST here; did you mean AUTO_INGEST?
CREATE PIPE bad PIPE_EXECUTION_PAUSED = TRUE AS COPY INTO t FROM @s;
--> error 001006: line 1, column 17: there is no option PIPE_EXECUTION_PAUSED here
CREATE PIPE bad AUTO_INGEST = TRUE INTEGRATION = 'NOPE' AS COPY INTO t FROM @s;
--> error 002003: line 1, column 1: integration "NOPE" does not exist
CREATE PIPE bad AUTO_INGEST = TRUE INTEGRATION = 'ALARM' AS COPY INTO t FROM @s;
--> error 001008: line 1, column 1: INTEGRATION needs an INBOUND integration, and "ALARM" is not one
CREATE PIPE bad INTEGRATION = 'Q' AS COPY INTO t FROM @s;
--> error 001006: line 1, column 17: INTEGRATION needs AUTO_INGEST = TRUE
CREATE PIPE bad AUTO_INGEST = TRUE INTEGRATION = 'Q' AWS_SNS_TOPIC = 'x' AS COPY INTO t FROM @s;
--> error 001006: line 1, column 54: INTEGRATION and AWS_SNS_TOPIC exclude each other
CREATE PIPE bad AS COPY INTO t FROM @s PURGE = TRUE;
--> error 001006: line 1, column 40: a pipe's COPY cannot have PURGE
CREATE PIPE bad AS COPY INTO t FROM @s ON_ERROR = ABORT_STATEMENT;
--> error 001006: line 1, column 40: a pipe's COPY cannot have ON_ERROR = ABORT_STATEMENT
CREATE PIPE bad AS COPY INTO t FROM @s VALIDATION_MODE = RETURN_ERRORS;
--> error 001006: line 1, column 40: a pipe's COPY cannot have VALIDATION_MODE
CREATE PIPE bad AS COPY INTO t FROM @~;
--> error 000603: line 1, column 1: a pipe cannot have the user stage
CREATE PIPE bad AS COPY INTO t FROM 's3://bucket/' CREDENTIALS = (AWS_KEY_ID = 'id' AWS_SECRET_KEY = 'hush');
--> error 001006: line 1, column 52: a pipe's COPY cannot have CREDENTIALS
CREATE PIPE bad AS SELECT 1;
--> error 001003: line 1, column 20: syntax error: expected COPY, found "SELECT"
CREATE PIPE nowhere.bad AS COPY INTO public.t FROM @public.s;
--> error 002003: line 1, column 1: schema "PENSTOCK.NOWHERE" does not exist
ALTER PIPE p SET AUTO_INGEST = TRUE;
--> error 001006: line 1, column 18: AUTO_INGEST is fixed for a pipe's life; CREATE OR REPLACE the pipe
ALTER PIPE p SET TAG cost = 'x';
--> error 000002: line 1, column 18: TAG is not supported; use a COMMENT
ALTER PIPE p UNSET COMENT;
--> error 001006: line 1, column 20: there is no option COMENT here; did you mean COMMENT?
ALTER PIPE p SET;
--> error 001003: line 1, column 17: syntax error: expected an option, found the end of the statement
ALTER PIPE bad REFRESH;
--> error 002003: line 1, column 1: pipe "BAD" does not exist
ALTER PIPE IF EXISTS bad REFRESH;
--> Statement executed successfully.
DROP PIPE p;
--> P successfully dropped.
DROP PIPE p;
--> error 002003: line 1, column 1: pipe "P" does not exist
DROP PIPE IF EXISTS p;
--> Drop statement executed successfully (P already dropped).
SELECT SYSTEM$PIPE_STATUS('p');
--> error 002003: line 1, column 1: pipe "P" does not exist
SELECT SYSTEM$PIPE_STATUS(NULL);
--> error 100103: line 1, column 27: PIPE_NAME of SYSTEM$PIPE_STATUS must be other than NULL
SELECT SYSTEM$PIPE_STATUS();
--> error 000938: line 1, column 8: SYSTEM$PIPE_STATUS needs the argument PIPE_NAME
SELECT SYSTEM$WAIT(1);
--> error 000002: line 1, column 8: SYSTEM$WAIT is not supported; docs/statements.md lists the table functions and the system functions
SELECT CURRENT_DATABASE() AS d, LOWER(CURRENT_SCHEMA()) AS s, CURRENT_ROLE() AS r, CURRENT_USER AS u, CURRENT_WAREHOUSE() AS w;
--> D|S|R|U|W
--> PENSTOCK|public|NULL|NULL|NULL
--> notice: CURRENT_ROLE has no meaning here, and is NULL
--> notice: CURRENT_USER has no meaning here, and is NULL
--> notice: CURRENT_WAREHOUSE has no meaning here, and is NULL
