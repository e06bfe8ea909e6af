-- Named formats: their options, and what is refused.
CREATE FILE FORMAT plain;
--> File format PLAIN successfully created.
CREATE FILE FORMAT plain;
--> error 002002: line 1, column 1: file format "PLAIN" already exists
CREATE FILE FORMAT IF NOT EXISTS plain TYPE = JSON;
--> PLAIN already exists, statement succeeded.
DESC FILE FORMAT plain;
--> property|property_type|property_value|property_default
--> TYPE|String|CSV|CSV
--> RECORD_DELIMITER|String|\n|\n
--> FIELD_DELIMITER|String|,|,
--> FILE_EXTENSION|String||
--> SKIP_HEADER|Integer|0|0
--> PARSE_HEADER|Boolean|false|false
--> DATE_FORMAT|String|AUTO|AUTO
--> TIME_FORMAT|String|AUTO|AUTO
--> TIMESTAMP_FORMAT|String|AUTO|AUTO
--> BINARY_FORMAT|String|HEX|HEX
--> ESCAPE|String|NONE|NONE
--> ESCAPE_UNENCLOSED_FIELD|String|\\|\\
--> TRIM_SPACE|Boolean|false|false
--> FIELD_OPTIONALLY_ENCLOSED_BY|String|NONE|NONE
--> NULL_IF|List|[\\N]|[\\N]
--> COMPRESSION|String|AUTO|AUTO
--> ERROR_ON_COLUMN_COUNT_MISMATCH|Boolean|true|true
--> VALIDATE_UTF8|Boolean|true|true
--> SKIP_BLANK_LINES|Boolean|false|false
--> REPLACE_INVALID_CHARACTERS|Boolean|false|false
--> EMPTY_FIELD_AS_NULL|Boolean|true|true
--> SKIP_BYTE_ORDER_MARK|Boolean|true|true
--> ENCODING|String|UTF8|UTF8
--> MULTI_LINE|Boolean|true|true
CREATE OR REPLACE FILE FORMAT piped TYPE = 'CSV' COMPRESSION = 'AUTO' FIELD_DELIMITER = '|' RECORD_DELIMITER = '\n' SKIP_HEADER = 1
  FIELD_OPTIONALLY_ENCLOSED_BY = '\042' TRIM_SPACE = FALSE ERROR_ON_COLUMN_COUNT_MISMATCH = TRUE ESCAPE = 'NONE'
  ESCAPE_UNENCLOSED_FIELD = '\134' DATE_FORMAT = 'AUTO' TIMESTAMP_FORMAT = 'AUTO' NULL_IF = ('\\N', 'null') ENCODING = 'iso-8859-1'
  VALIDATE_UTF8 = TRUE COMMENT = 'it''s piped';
--> File format PIPED successfully created.
CREATE FILE FORMAT docs TYPE = JSON, STRIP_OUTER_ARRAY = TRUE, IGNORE_UTF8_ERRORS = TRUE, NULL_IF = ();
--> File format DOCS successfully created.
CREATE FILE FORMAT a TYPE = AVRO COMPRESSION = GZIP;
--> File format A successfully created.
CREATE FILE FORMAT o TYPE = ORC TRIM_SPACE = TRUE;
--> File format O successfully created.
CREATE FILE FORMAT p TYPE = PARQUET COMPRESSION = SNAPPY USE_LOGICAL_TYPE = FALSE;
--> File format P successfully created.
--> notice: USE_LOGICAL_TYPE = FALSE has no meaning here: logical types are always honoured
CREATE TEMPORARY FILE FORMAT x TYPE = XML STRIP_OUTER_ELEMENT = TRUE DISABLE_SNOWFLAKE_DATA = FALSE;
--> File format X successfully created.
--> notice: DISABLE_SNOWFLAKE_DATA has no meaning here, and does nothing
CREATE FILE FORMAT guess TYPE = AUTO DATE_ORDER = DAY_FIRST;
--> File format GUESS successfully created.
--> notice: TYPE = AUTO works here, but not in Snowflake
--> notice: DATE_ORDER with TYPE = AUTO works here, but not in Snowflake
SHOW FILE FORMATS LIKE '_';
--> created_on|name|database_name|schema_name|type|owner|comment|format_options|owner_role_type
--> 2025-03-01T12:00:00|A|PENSTOCK|PUBLIC|AVRO|NULL||{"COMPRESSION":"GZIP","NULL_IF":["\\N"],"REPLACE_INVALID_CHARACTERS":false,"TRIM_SPACE":false,"TYPE":"AVRO"}|NULL
--> 2025-03-01T12:00:00|O|PENSTOCK|PUBLIC|ORC|NULL||{"NULL_IF":["\\N"],"REPLACE_INVALID_CHARACTERS":false,"TRIM_SPACE":true,"TYPE":"ORC"}|NULL
--> 2025-03-01T12:00:00|P|PENSTOCK|PUBLIC|PARQUET|NULL||{"BINARY_AS_TEXT":true,"COMPRESSION":"SNAPPY","NULL_IF":["\\N"],"REPLACE_INVALID_CHARACTERS":false,"SNAPPY_COMPRESSION":true,"TRIM_SPACE":false,"TYPE":"PARQUET","USE_LOGICAL_TYPE":false,"USE_VECTORIZED_SCANNER":false}|NULL
--> 2025-03-01T12:00:00|X|PENSTOCK|PUBLIC|XML|NULL||{"COMPRESSION":"AUTO","DISABLE_AUTO_CONVERT":false,"DISABLE_SNOWFLAKE_DATA":false,"IGNORE_UTF8_ERRORS":false,"PRESERVE_SPACE":false,"REPLACE_INVALID_CHARACTERS":false,"SKIP_BYTE_ORDER_MARK":true,"STRIP_OUTER_ELEMENT":true,"TYPE":"XML"}|NULL
ALTER FILE FORMAT docs SET ALLOW_DUPLICATE = TRUE COMMENT = 'documents';
--> Statement executed successfully.
ALTER FILE FORMAT docs RENAME TO documents;
--> Statement executed successfully.
ALTER FILE FORMAT documents RENAME TO plain;
--> error 002002: line 1, column 1: file format "PLAIN" already exists
ALTER FILE FORMAT documents SET TYPE = CSV;
--> error 001008: line 1, column 33: the file format's TYPE is JSON, and cannot be changed
ALTER FILE FORMAT documents SET SKIP_HEADER = 1;
--> error 002135: line 1, column 33: the option SKIP_HEADER is not one of a file format of TYPE JSON
ALTER FILE FORMAT IF EXISTS docs SET TRIM_SPACE = TRUE;
--> Statement executed successfully.
SHOW FILE FORMATS LIKE 'doc%';
--> created_on|name|database_name|schema_name|type|owner|comment|format_options|owner_role_type
--> 2025-03-01T12:00:00|DOCUMENTS|PENSTOCK|PUBLIC|JSON|NULL|documents|{"ALLOW_DUPLICATE":true,"BINARY_FORMAT":"HEX","COMPRESSION":"AUTO","DATE_FORMAT":"AUTO","ENABLE_OCTAL":false,"FILE_EXTENSION":null,"IGNORE_UTF8_ERRORS":true,"MULTI_LINE":true,"NULL_IF":[],"REPLACE_INVALID_CHARACTERS":false,"SKIP_BYTE_ORDER_MARK":true,"STRIP_NULL_VALUES":false,"STRIP_OUTER_ARRAY":true,"TIMESTAMP_FORMAT":"AUTO","TIME_FORMAT":"AUTO","TRIM_SPACE":false,"TYPE":"JSON"}|NULL
DROP FILE FORMAT documents;
--> DOCUMENTS successfully dropped.
DESC FILE FORMAT documents;
--> error 002003: line 1, column 1: file format "DOCUMENTS" does not exist

CREATE FILE FORMAT bad STRIP_OUTER_ARRAY = TRUE;
--> error 002135: line 1, column 24: the option STRIP_OUTER_ARRAY is not one of a file format of TYPE CSV
CREATE FILE FORMAT bad SKIP_HEADERS = 1;
--> error 001006: line 1, column 24: there is no option SKIP_HEADERS here; did you mean SKIP_HEADER?
CREATE FILE FORMAT bad TYPE = YAML;
--> error 001008: line 1, column 24: TYPE is "YAML", and must be one of CSV, JSON, AVRO, ORC, PARQUET, XML, AUTO
CREATE FILE FORMAT bad SKIP_HEADER = -1;
--> error 001008: line 1, column 24: SKIP_HEADER is "-1", and must be a whole number that is not below zero
CREATE FILE FORMAT bad FIELD_DELIMITER = '';
--> error 001008: line 1, column 24: FIELD_DELIMITER is "''", and must be some characters, or NONE
CREATE FILE FORMAT bad FIELD_DELIMITER = 'ab' RECORD_DELIMITER = 'abc';
--> error 001008: line 1, column 1: FIELD_DELIMITER "ab" and RECORD_DELIMITER "abc" overlap
CREATE FILE FORMAT bad FIELD_OPTIONALLY_ENCLOSED_BY = '|';
--> error 001008: line 1, column 24: FIELD_OPTIONALLY_ENCLOSED_BY is "'|'", and must be a double quote, a single quote or NONE
CREATE FILE FORMAT bad ENCODING = 'KLINGON';
--> error 001008: line 1, column 1: ENCODING "KLINGON" is unknown; names are like UTF8, UTF16, ISO88591 and WINDOWS1252
CREATE FILE FORMAT bad TYPE = AVRO COMPRESSION = BZ2;
--> error 001008: line 1, column 36: COMPRESSION is "BZ2", and must be one of AUTO, GZIP, BROTLI, ZSTD, DEFLATE, RAW_DEFLATE, NONE
CREATE FILE FORMAT bad VALIDATE_UTF8 = FALSE;
--> error 001008: line 1, column 24: VALIDATE_UTF8 is "FALSE", and must be TRUE; REPLACE_INVALID_CHARACTERS admits invalid text

-- Snowflake's defaults: quotes are data, a backslash escapes, \N and an empty field are NULL.
CREATE TABLE t (a STRING, b STRING);
--> Table T successfully created.
--put in defaults.csv "x",y\,z\n\N,\n
COPY INTO t FROM @in/defaults;
--> file|status|rows_parsed|rows_loaded|error_limit|errors_seen|first_error|first_error_line|first_error_character|first_error_column_name
--> test://defaults.csv|LOADED|2|2|1|0|NULL|NULL|NULL|NULL
--> notice: file "defaults.csv": some fields look quoted, and their quotes were read as data; to take them off, set FIELD_OPTIONALLY_ENCLOSED_BY
SELECT a, b, a IS NULL FROM t;
--> A|B|A IS NULL
--> "x"|y,z|false
--> NULL|NULL|true
TRUNCATE TABLE t;
--> Statement executed successfully.

-- Delimiters in octal and hex, and NONE.
--put in caret.csv 1^2
--put in cent.csv 3¢4
COPY INTO t FROM @in/caret FILE_FORMAT = (FIELD_DELIMITER = '\\136');
--> file|status|rows_parsed|rows_loaded|error_limit|errors_seen|first_error|first_error_line|first_error_character|first_error_column_name
--> test://caret.csv|LOADED|1|1|1|0|NULL|NULL|NULL|NULL
COPY INTO t FROM @in/caret FILE_FORMAT = (FIELD_DELIMITER = '0x5e') FORCE = TRUE;
--> file|status|rows_parsed|rows_loaded|error_limit|errors_seen|first_error|first_error_line|first_error_character|first_error_column_name
--> test://caret.csv|LOADED|1|1|1|0|NULL|NULL|NULL|NULL
COPY INTO t FROM @in/cent FILE_FORMAT = (FIELD_DELIMITER = '\xC2\xA2');
--> file|status|rows_parsed|rows_loaded|error_limit|errors_seen|first_error|first_error_line|first_error_character|first_error_column_name
--> test://cent.csv|LOADED|1|1|1|0|NULL|NULL|NULL|NULL
COPY INTO t FROM @in/cent FILE_FORMAT = (FIELD_DELIMITER = '0xC2A2') FORCE = TRUE;
--> file|status|rows_parsed|rows_loaded|error_limit|errors_seen|first_error|first_error_line|first_error_character|first_error_column_name
--> test://cent.csv|LOADED|1|1|1|0|NULL|NULL|NULL|NULL
COPY INTO t (a) FROM @in/defaults FILE_FORMAT = (FIELD_DELIMITER = NONE ESCAPE_UNENCLOSED_FIELD = NONE);
--> file|status|rows_parsed|rows_loaded|error_limit|errors_seen|first_error|first_error_line|first_error_character|first_error_column_name
--> test://defaults.csv|LOADED|2|2|1|0|NULL|NULL|NULL|NULL
--put in piped.csv h|h\n"a|b"|null\n
COPY INTO t FROM @in/piped FILE_FORMAT = piped;
--> file|status|rows_parsed|rows_loaded|error_limit|errors_seen|first_error|first_error_line|first_error_character|first_error_column_name
--> test://piped.csv|LOADED|1|1|1|0|NULL|NULL|NULL|NULL
SELECT * FROM t;
--> A|B
--> 1|2
--> 1|2
--> 3|4
--> 3|4
--> "x",y\,z|NULL
--> \N,|NULL
--> a|b|NULL

-- The other options of CSV.
CREATE TABLE typed (d DATE, n NUMBER(8, 2), b BINARY, s STRING);
--> Table TYPED successfully created.
--put in typed.csv 31.01.2026; 1.234,5 ;aGk=;\n\n01.02.2026;2\ntotal\n
COPY INTO typed FROM @in/typed FILE_FORMAT = (FIELD_DELIMITER = ';' DATE_FORMAT = 'DD.MM.YYYY' BINARY_FORMAT = BASE64 TRIM_SPACE = TRUE
  EMPTY_FIELD_AS_NULL = FALSE SKIP_BLANK_LINES = TRUE ERROR_ON_COLUMN_COUNT_MISMATCH = FALSE NUMBERS = DECIMAL_COMMA SKIP_TRAILER = 1);
--> file|status|rows_parsed|rows_loaded|error_limit|errors_seen|first_error|first_error_line|first_error_character|first_error_column_name
--> test://typed.csv|LOADED|2|2|1|0|NULL|NULL|NULL|NULL
--> notice: NUMBERS with TYPE = CSV works here, but not in Snowflake
--> notice: SKIP_TRAILER with TYPE = CSV works here, but not in Snowflake
SELECT * FROM typed;
--> D|N|B|S
--> 2026-01-31|1234.50|6869|
--> 2026-02-01|2.00|NULL|NULL

CREATE TABLE v (doc VARIANT);
--> Table V successfully created.
--put in list.json [{"a":1,"a":2,"b":null},{"a":010}]
COPY INTO v FROM @in/list FILE_FORMAT = (TYPE = JSON STRIP_OUTER_ARRAY = TRUE ALLOW_DUPLICATE = TRUE STRIP_NULL_VALUES = TRUE ENABLE_OCTAL = TRUE);
--> file|status|rows_parsed|rows_loaded|error_limit|errors_seen|first_error|first_error_line|first_error_character|first_error_column_name
--> test://list.json|LOADED|2|2|1|0|NULL|NULL|NULL|NULL
--put in list.xml <all><n>1</n><n>2</n></all>
COPY INTO v FROM @in/list.xml FILE_FORMAT = (FORMAT_NAME = x DISABLE_AUTO_CONVERT = TRUE);
--> file|status|rows_parsed|rows_loaded|error_limit|errors_seen|first_error|first_error_line|first_error_character|first_error_column_name
--> test://list.xml|LOADED|2|2|1|0|NULL|NULL|NULL|NULL
SELECT * FROM v;
--> DOC
--> {"a":2}
--> {"a":8}
--> {"@":"n","$":"1"}
--> {"@":"n","$":"2"}
--put in guess.txt d;n\n03/04/2026;1\n13/04/2026;2\n
COPY INTO typed FROM @in/guess FILE_FORMAT = guess;
--> file|status|rows_parsed|rows_loaded|error_limit|errors_seen|first_error|first_error_line|first_error_character|first_error_column_name
--> test://guess.txt|LOADED|2|2|1|0|NULL|NULL|NULL|NULL
--> notice: file "guess.txt": NULL in every row, because the file lacks it: "B", "S"
SELECT d, n FROM typed WHERE d > '2026-03-01';
--> D|N
--> 2026-04-03|1.00
--> 2026-04-13|2.00
-- A value that is open to two readings names its mend as a statement spells it.
--put in open.txt d;n\n03/04/2026;1\n2026-04-03;1.234\n
COPY INTO typed FROM @in/open FILE_FORMAT = (TYPE = AUTO) VALIDATION_MODE = RETURN_ERRORS;
--> ERROR|FILE|LINE|CHARACTER|BYTE_OFFSET|CATEGORY|CODE|SQL_STATE|COLUMN_NAME|ROW_NUMBER|ROW_START_LINE|REJECTED_RECORD
--> cannot load "03/04/2026" as DATE: either the day or the month may come first; set DATE_ORDER to DAY_FIRST or MONTH_FIRST|open.txt|2|1|4|conversion|100040|22007|"TYPED"["D":1]|1|2|03/04/2026;1\n
--> cannot load "1.234" as NUMBER(8,2): its mark may be a decimal one or divide thousands; set NUMBERS to DECIMAL_POINT or DECIMAL_COMMA|open.txt|3|12|28|conversion|100038|22018|"TYPED"["N":2]|2|3|2026-04-03;1.234\n
--> notice: TYPE = AUTO works here, but not in Snowflake
