CREATE STORAGE INTEGRATION lake_access TYPE=EXTERNAL_STAGE STORAGE_PROVIDER='S3' ENABLED=TRUE
  STORAGE_AWS_ROLE_ARN='arn:aws:iam::1:role/r' STORAGE_ALLOWED_LOCATIONS=('s3://b/in/', 's3://b/more/')
  ENDPOINT='http://127.0.0.1:1' CREDENTIALS=(AWS_KEY_ID='id' AWS_SECRET_KEY='hunter2');
--> Integration LAKE_ACCESS successfully created.
--> notice: ENDPOINT on an integration works here, but not in Snowflake
--> notice: CREDENTIALS on an integration works here, but not in Snowflake
CREATE STORAGE INTEGRATION blobs TYPE = EXTERNAL_STAGE STORAGE_PROVIDER = azure AZURE_TENANT_ID = 't' STORAGE_ALLOWED_LOCATIONS = ('*')
  STORAGE_BLOCKED_LOCATIONS = ('azure://a.blob.core.windows.net/private/') ENABLED = FALSE COMMENT = 'is it on?';
--> Integration BLOBS successfully created.
CREATE NOTIFICATION INTEGRATION s3_events ENABLED=TRUE TYPE=QUEUE NOTIFICATION_PROVIDER=AWS_SQS AWS_SQS_URL='http://127.0.0.1:1/1/q';
--> Integration S3_EVENTS successfully created.
--> notice: NOTIFICATION_PROVIDER = AWS_SQS on an integration works here, but not in Snowflake
CREATE NOTIFICATION INTEGRATION Blob_Events ENABLED =TRUE TYPE=QUEUE NOTIFICATION_PROVIDER=AZURE_STORAGE_QUEUE
  AZURE_STORAGE_QUEUE_PRIMARY_URI='https://a.queue.core.windows.net/q' AZURE_TENANT_ID='t' CREDENTIALS=(AZURE_SAS_TOKEN='hunter2');
--> Integration BLOB_EVENTS successfully created.
--> notice: CREDENTIALS on an integration works here, but not in Snowflake
CREATE NOTIFICATION INTEGRATION gcs_events TYPE=QUEUE NOTIFICATION_PROVIDER=GCP_PUBSUB GCP_PUBSUB_SUBSCRIPTION_NAME='projects/p/subscriptions/s';
--> Integration GCS_EVENTS successfully created.
CREATE NOTIFICATION INTEGRATION errors ENABLED=TRUE TYPE=QUEUE DIRECTION=OUTBOUND NOTIFICATION_PROVIDER=AWS_SNS
  AWS_SNS_TOPIC_ARN='arn:aws:sns:r:1:t' AWS_SNS_ROLE_ARN='arn:aws:iam::1:role/r';
--> Integration ERRORS successfully created.
--reopen
-- They belong to no database.
CREATE DATABASE d;
--> Database D successfully created.
SHOW INTEGRATIONS;
--> name|type|category|enabled|comment|created_on
--> BLOBS|EXTERNAL_STAGE|STORAGE|false|is it on?|2025-03-01T12:00:00
--> BLOB_EVENTS|QUEUE - AZURE_STORAGE_QUEUE|NOTIFICATION|true|NULL|2025-03-01T12:00:00
--> ERRORS|QUEUE - AWS_SNS|NOTIFICATION|true|NULL|2025-03-01T12:00:00
--> GCS_EVENTS|QUEUE - GCP_PUBSUB|NOTIFICATION|true|NULL|2025-03-01T12:00:00
--> LAKE_ACCESS|EXTERNAL_STAGE|STORAGE|true|NULL|2025-03-01T12:00:00
--> S3_EVENTS|QUEUE - AWS_SQS|NOTIFICATION|true|NULL|2025-03-01T12:00:00
SHOW STORAGE INTEGRATIONS LIKE 'l%';
--> name|type|category|enabled|comment|created_on
--> LAKE_ACCESS|EXTERNAL_STAGE|STORAGE|true|NULL|2025-03-01T12:00:00
DESC INTEGRATION lake_access;
--> property|property_type|property_value|property_default
--> ENABLED|Boolean|true|false
--> ENDPOINT|String|http://127.0.0.1:1|
--> STORAGE_ALLOWED_LOCATIONS|List|s3://b/in/,s3://b/more/|[]
--> STORAGE_AWS_EXTERNAL_ID|String|<id>|
--> STORAGE_AWS_ROLE_ARN|String|arn:aws:iam::1:role/r|
--> STORAGE_PROVIDER|String|S3|
desc NOTIFICATION INTEGRATION Blob_Events;
--> property|property_type|property_value|property_default
--> AZURE_STORAGE_QUEUE_PRIMARY_URI|String|https://a.queue.core.windows.net/q|
--> AZURE_TENANT_ID|String|t|
--> DIRECTION|String|INBOUND|
--> ENABLED|Boolean|true|false
--> NOTIFICATION_PROVIDER|String|AZURE_STORAGE_QUEUE|
DESC STORAGE INTEGRATION blob_events;
--> error 002003: line 1, column 1: storage integration "BLOB_EVENTS" does not exist
ALTER STORAGE INTEGRATION lake_access SET STORAGE_ALLOWED_LOCATIONS = ('s3://c/') STORAGE_AWS_EXTERNAL_ID = 'mine';
--> Statement executed successfully.
ALTER INTEGRATION lake_access UNSET ENDPOINT, ENABLED;
--> Statement executed successfully.
COMMENT ON INTEGRATION lake_access IS 'moved';
--> Statement executed successfully.
-- A change that is refused changes nothing.
ALTER INTEGRATION lake_access UNSET COMMENT, STORAGE_AWS_ROLE_ARN;
--> error 001008: line 1, column 1: the integration needs the option STORAGE_AWS_ROLE_ARN
ALTER INTEGRATION lake_access SET ENABLED = TRUE STORAGE_PROVIDER = 'GCS';
--> error 001006: line 1, column 50: there is no option STORAGE_PROVIDER here
ALTER INTEGRATION lake_access SET STORAGE_ALLOWED_LOCATIONS = ('gcs://c/');
--> error 001008: line 1, column 35: STORAGE_ALLOWED_LOCATIONS is "('gcs://c/')", and must be a list of URLs that start with s3://
CREATE OR REPLACE STORAGE INTEGRATION lake_access TYPE = EXTERNAL_STAGE STORAGE_PROVIDER = 'GCS';
--> error 001008: line 1, column 1: the integration needs the option STORAGE_ALLOWED_LOCATIONS
CREATE OR REPLACE NOTIFICATION INTEGRATION lake_access TYPE=QUEUE NOTIFICATION_PROVIDER=GCP_PUBSUB GCP_PUBSUB_SUBSCRIPTION_NAME='s';
--> error 002002: line 1, column 1: integration "LAKE_ACCESS" already exists
DESC INTEGRATION lake_access;
--> property|property_type|property_value|property_default
--> COMMENT|String|moved|
--> ENABLED|Boolean|false|false
--> STORAGE_ALLOWED_LOCATIONS|List|s3://c/|[]
--> STORAGE_AWS_EXTERNAL_ID|String|mine|
--> STORAGE_AWS_ROLE_ARN|String|arn:aws:iam::1:role/r|
--> STORAGE_PROVIDER|String|S3|
CREATE STORAGE INTEGRATION i STORAGE_PROVIDER = 'GCS';
--> error 001008: line 1, column 1: the integration needs the option TYPE
CREATE STORAGE INTEGRATION i TYPE = EXTERNAL_STAGE STORAGE_PROVIDER = 'FTP';
--> error 001008: line 1, column 52: STORAGE_PROVIDER is "'FTP'", and must be one of AZURE, GCS, S3, S3CHINA, S3GOV
CREATE STORAGE INTEGRATION i TYPE = EXTERNAL_STAGE STORAGE_PROVIDER = 'GCS' STORAGE_ALOWED_LOCATIONS = ('*');
--> error 001006: line 1, column 77: there is no option STORAGE_ALOWED_LOCATIONS here; did you mean STORAGE_ALLOWED_LOCATIONS?
CREATE NOTIFICATION INTEGRATION i TYPE = EMAIL ENABLED = TRUE;
--> error 000002: line 1, column 35: a notification integration of TYPE = EMAIL is not supported; a pipe's errors go to Options.OnPipeError
CREATE NOTIFICATION INTEGRATION i TYPE=QUEUE NOTIFICATION_PROVIDER=AZURE_STORAGE_QUEUE AZURE_TENANT_ID='t'
  AZURE_STORAGE_QUEUE_PRIMARY_URI='https://a.queue.core.windows.net/q?sig=hunter2';
--> error 001008: line 2, column 3: AZURE_STORAGE_QUEUE_PRIMARY_URI has a query or a user's name, where a secret could be; leave that out
ALTER INTEGRATION s3_events SET ENDPOINT = 'http://me:hunter2@127.0.0.1:1';
--> error 001008: line 1, column 33: ENDPOINT has a query or a user's name, where a secret could be; leave that out
CREATE INTEGRATION i TYPE = QUEUE;
--> error 000002: line 1, column 20: CREATE INTEGRATION is not supported; there are only STORAGE INTEGRATION and NOTIFICATION INTEGRATION
CREATE API INTEGRATION i;
--> error 000002: line 1, column 8: CREATE API INTEGRATION is not supported; there are only STORAGE INTEGRATION and NOTIFICATION INTEGRATION
DROP STORAGE INTEGRATION s3_events;
--> error 002003: line 1, column 1: storage integration "S3_EVENTS" does not exist
DROP NOTIFICATION INTEGRATION s3_events;
--> S3_EVENTS successfully dropped.
drop integration if exists Blob_Events;
--> BLOB_EVENTS successfully dropped.
drop integration if exists Blob_Events;
--> Drop statement executed successfully (BLOB_EVENTS already dropped).
SHOW NOTIFICATION INTEGRATIONS;
--> name|type|category|enabled|comment|created_on
--> ERRORS|QUEUE - AWS_SNS|NOTIFICATION|true|NULL|2025-03-01T12:00:00
--> GCS_EVENTS|QUEUE - GCP_PUBSUB|NOTIFICATION|true|NULL|2025-03-01T12:00:00
