SELECT DATE '2024-01-31' + 1 a, 30 + DATE '2024-01-31' b, DATE '2024-03-01' - 1 c, DATE '2024-03-01' - DATE '2024-02-01' d, DATE '2024-03-01' + NULL e;
--> A|B|C|D|E
--> 2024-02-01|2024-03-01|2024-02-29|29|NULL
SELECT DATE '2024-01-31' + INTERVAL '1 month' a, DATE '2024-01-31' - INTERVAL '1 year, 2 hours' b, INTERVAL '90' + TIME '23:59:00' c,
  '2024-01-01' + INTERVAL '-1 d' d;
--> A|B|C|D
--> 2024-02-29|2023-01-30T22:00:00|00:00:30.000000|2023-12-31T00:00:00
SELECT INTERVAL '1 day';
--> error 001044: line 1, column 8: INTERVAL: it can only be added to a date or a time, or taken from one
SELECT INTERVAL '1 day' - CURRENT_DATE;
--> error 001044: line 1, column 25: -: an INTERVAL can only be added to a date or a time, or taken from one
SELECT CURRENT_DATE + INTERVAL 'a day';
--> error 100103: line 1, column 21: +: the interval "a day" is not like '1 year, 2 days'
SELECT CURRENT_TIMESTAMP + 1;
--> error 001044: line 1, column 26: +: a timestamp needs an INTERVAL, DATEADD or DATEDIFF
SELECT CURRENT_DATE + CURRENT_DATE;
--> error 001044: line 1, column 21: +: argument 2 must be a number, and is DATE
SELECT DATEADD(year, 1, DATE '2024-02-29') a, DATEADD('qtr', -1, DATE '2024-05-31') b, DATEADD(week, 1, '2024-01-01') c,
  TIMEADD(minute, -1, TIME '00:00:00') d, TIMESTAMPADD(ms, 1, DATE '2024-01-01') e, DATEADD(ns, 2500, DATE '2024-01-01') f, DATEADD(day, NULL, CURRENT_DATE) g;
--> A|B|C|D|E|F|G
--> 2025-02-28|2024-02-29|2024-01-08T00:00:00|23:59:00.000000|2024-01-01T00:00:00.001|2024-01-01T00:00:00.000002|NULL
SELECT DATEADD(year, 8000, DATE '2024-01-01');
--> DATEADD(YEAR, 8000, DATE '2024-01-01')
--> error 100046: the result is outside the years 1 to 9999
SELECT DATEADD(hour, 9223372036854775807, DATE '2024-01-01');
--> DATEADD(HOUR, 9223372036854775807, DATE '2024-01-01')
--> error 100046: the result is outside the years 1 to 9999
SELECT DATEADD(dayz, 1, CURRENT_DATE);
--> error 100103: line 1, column 8: DATEADD: "DAYZ" is no part of a date or a time; did you mean DAY?
SELECT DATEADD(dow, 1, CURRENT_DATE);
--> error 100103: line 1, column 8: DATEADD: DOW is no unit of time
SELECT DATEADD(day, 1, CURRENT_TIME);
--> error 001044: line 1, column 8: DATEADD: a TIME has no DAY
SELECT DATEADD(day, 1, 5);
--> error 001044: line 1, column 8: DATEADD: argument 3 must be a date or a time, and is INT
SELECT $1 unit, DATEDIFF(year, $2, $3) y, DATEDIFF(quarter, $2, $3) q, DATEDIFF(month, $2, $3) m, DATEDIFF(week, $2, $3) w, DATEDIFF(day, $2, $3) d,
  TIMEDIFF(hour, $2, $3) h, TIMESTAMPDIFF(second, $2, $3) s
FROM VALUES ('on', '2023-12-31 23:59:59', '2024-01-01'), ('back', '1970-01-01', '1969-12-31 12:30:00'), ('none', NULL, '2024-01-01');
--> UNIT|Y|Q|M|W|D|H|S
--> on|1|1|1|1|1|1|1
--> back|-1|-1|-1|0|-1|-12|-41400
--> none|NULL|NULL|NULL|NULL|NULL|NULL|NULL
SELECT DATE_TRUNC(year, $1) y, DATE_TRUNC('QUARTER', $1) q, DATE_TRUNC(month, $1::DATE) m, DATE_TRUNC(week, $1::DATE) w, DATE_TRUNC(day, $1) d,
  DATE_TRUNC(hour, $1) h, DATE_TRUNC(minute, $1::TIME) t FROM VALUES (TIMESTAMP '2024-08-18 13:14:15.678'), (NULL);
--> Y|Q|M|W|D|H|T
--> 2024-01-01T00:00:00|2024-07-01T00:00:00|2024-08-01|2024-08-12|2024-08-18T00:00:00|2024-08-18T13:00:00|13:14:00.000000
--> NULL|NULL|NULL|NULL|NULL|NULL|NULL
SELECT YEAR($1) y, QUARTER($1) q, MONTH($1) m, WEEK($1) w, WEEKOFYEAR($1) w2, WEEKISO($1) w3, DAY($1) d, DAYOFMONTH($1) d2, DAYOFWEEK($1) dw,
  DAYOFWEEKISO($1) di, DAYOFYEAR($1) dy, HOUR($1) h, MINUTE($1) mi, SECOND($1) s FROM VALUES ('2023-01-01 13:14:15'), (NULL);
--> Y|Q|M|W|W2|W3|D|D2|DW|DI|DY|H|MI|S
--> 2023|1|1|52|52|52|1|1|0|7|1|13|14|15
--> NULL|NULL|NULL|NULL|NULL|NULL|NULL|NULL|NULL|NULL|NULL|NULL|NULL|NULL
SELECT DATE_PART(epoch_second, $1) a, DATE_PART('epoch_millisecond', $1) b, EXTRACT(nanosecond FROM $1) c, EXTRACT(yearofweek, $1) d
FROM VALUES ('2023-01-01 00:00:01.5'), ('1969-12-31 23:59:59.5');
--> A|B|C|D
--> 1672531201|1672531201500|500000000|2022
--> -1|-500|500000000|1970
SELECT YEAR(CURRENT_TIME);
--> error 001044: line 1, column 8: YEAR: a TIME has no YEAR

-- Zones.
SELECT CONVERT_TIMEZONE('America/New_York', 'UTC', $1) a FROM VALUES ('2024-01-01 12:00:00.5'), ('2024-07-01 12:00'), (NULL);
--> A
--> 2024-01-01T17:00:00.5
--> 2024-07-01T16:00:00
--> NULL
SELECT CONVERT_TIMEZONE('UTC', $1, '2024-01-01') a FROM VALUES ('Asia/Tokyo'), ('Asia/Kolkata');
--> A
--> 2024-01-01T09:00:00
--> 2024-01-01T05:30:00
SELECT CONVERT_TIMEZONE('Asia/Tokyo', $1) a, CONVERT_TIMEZONE('Asia/Tokyo', $1)::TIMESTAMP_NTZ b, TO_CHAR(CONVERT_TIMEZONE('Asia/Tokyo', $1)) c,
  HOUR(CONVERT_TIMEZONE('Asia/Tokyo', $1)) d, TO_DATE(CONVERT_TIMEZONE('Asia/Tokyo', $1)) e FROM VALUES ('2024-01-01 20:00 +0000');
--> A|B|C|D|E
--> 2024-01-01T20:00:00|2024-01-02T05:00:00|2024-01-02 05:00:00.000 +0900|5|2024-01-02
SELECT CONVERT_TIMEZONE('Mars/Olympus', CURRENT_TIMESTAMP);
--> error 100103: line 1, column 8: CONVERT_TIMEZONE: there is no time zone "Mars/Olympus"; give a name such as Europe/Paris
SELECT CONVERT_TIMEZONE('UTC', $1, '2024-01-01') FROM VALUES ('Local');
--> CONVERT_TIMEZONE('UTC', $1, '2024-01-01')
--> error 100103: there is no time zone "Local"; give a name such as Europe/Paris
ALTER SESSION SET TIMEZONE = 'America/New_York';
--> Statement executed successfully.
SELECT TO_CHAR(DATEADD(day, 1, $1)) a, TO_CHAR(DATEADD(hour, 24, $1)) b, TO_CHAR(DATE_TRUNC(day, $1)) c, DATE_PART(tzh, $1) d
FROM VALUES ('2024-03-09 22:00'::TIMESTAMP_LTZ);
--> A|B|C|D
--> 2024-03-10 22:00:00.000 -0400|2024-03-10 23:00:00.000 -0400|2024-03-09 00:00:00.000 -0500|-5

-- The clock.
--advance 1.23456s
SELECT TO_CHAR(CURRENT_TIMESTAMP) a, TO_CHAR(CURRENT_TIMESTAMP(1)) b, SYSDATE() c, CURRENT_DATE d, CURRENT_TIME(0) e;
--> A|B|C|D|E
--> 2025-03-01 07:00:01.234560 -0500|2025-03-01 07:00:01.200 -0500|2025-03-01T12:00:01.23456|2025-03-01|07:00:01.000000
SELECT GETDATE() = CURRENT_TIMESTAMP() a, LOCALTIMESTAMP = SYSTIMESTAMP() b, LOCALTIME = CURRENT_TIME c;
--> A|B|C
--> true|true|true
SELECT CURRENT_TIMESTAMP(10);
--> error 100103: line 1, column 8: CURRENT_TIMESTAMP: the precision must be from 0 to 9, and is 10

-- An offset lasts through a conditional and a cast.
SELECT IFF($2, CONVERT_TIMEZONE('Asia/Tokyo', $1), NULL)::TIMESTAMP_NTZ a, HOUR(NULLIF(CONVERT_TIMEZONE('Asia/Tokyo', $1), CURRENT_TIMESTAMP)) b,
  CONVERT_TIMEZONE('Asia/Tokyo', $1)::TIMESTAMP_TZ(3)::DATE c, HOUR(CONVERT_TIMEZONE('Asia/Tokyo', $1)::TIMESTAMP_LTZ) d,
  IFF($2, CONVERT_TIMEZONE('Asia/Tokyo', $1), CURRENT_TIMESTAMP) e FROM VALUES ('2024-01-01 20:00 +0000', TRUE);
--> A|B|C|D|E
--> 2024-01-02T05:00:00|5|2024-01-02|15|2024-01-01T20:00:00
SELECT IFF(TRUE, CONVERT_TIMEZONE('Asia/Tokyo', '2024-01-01'), CONVERT_TIMEZONE('UTC', '2024-01-01'))::DATE d;
--> D
--> 2024-01-01
SELECT HOUR(GREATEST(CONVERT_TIMEZONE('Asia/Tokyo', '2024-01-01'), CURRENT_TIMESTAMP)) h;
--> H
--> 7
SELECT DATE_FROM_PARTS(2024, 2, 29) a, DATE_FROM_PARTS(2024, 3, 0) b, DATEFROMPARTS('2024', 14, 1) c, DATE_FROM_PARTS(2024, -1, -1) d, DATE_FROM_PARTS(2024, NULL, 1) e;
--> A|B|C|D|E
--> 2024-02-29|2024-02-29|2025-02-01|2023-10-30|NULL
SELECT DATE_FROM_PARTS(2024, 1, 9223372036854775807) a;
--> A
--> error 100046: the result is outside the years 1 to 9999
SELECT TRUNC(DATE '2024-05-08', 'MONTH') a, TRUNC('2024-05-08 10:11:12', 'hour') b, TRUNC(NULL, 'year') c;
--> A|B|C
--> 2024-05-01|2024-05-08T10:00:00|NULL
SELECT TRUNC(DATE '2024-05-08');
--> error 001044: line 1, column 8: TRUNC: a date or a time needs a unit in quotes, such as 'MONTH'
SELECT TO_VARCHAR(TIMESTAMP '2024-04-05 01:02:03', 'mm/dd/yyyy, hh24:mi hours') a, TO_CHAR(TIMESTAMP '2024-04-05 01:02:03', 'YYYY-MO-DTH:ME:SZ PST') b;
--> A|B
--> 04/05/2024, 01:02 hours|2024-4-5T1:2:3Z PST
-- A day's step ends where a cast of the same clock time does.
ALTER SESSION SET TIMEZONE = 'America/Santiago';
--> Statement executed successfully.
SELECT ('2024-09-07'::TIMESTAMP_LTZ + INTERVAL '1 day')::VARCHAR a, DATE_TRUNC(day, '2024-09-08 12:00'::TIMESTAMP_LTZ)::VARCHAR b;
--> A|B
--> 2024-09-08 01:00:00.000 -0300|2024-09-08 01:00:00.000 -0300
ALTER SESSION SET TIMEZONE = 'America/Los_Angeles';
--> Statement executed successfully.
SELECT DATEADD(day, 1, '2024-03-09 02:30'::TIMESTAMP_LTZ)::VARCHAR a, DATEADD(day, 0, '2024-11-03 01:30 -08:00'::TIMESTAMP_LTZ)::VARCHAR b;
--> A|B
--> 2024-03-10 03:30:00.000 -0700|2024-11-03 01:30:00.000 -0800
ALTER SESSION SET TIMEZONE = 'Europe/Berlin';
--> Statement executed successfully.
SELECT DATEADD(month, 1, '2024-09-27 02:30'::TIMESTAMP_LTZ)::VARCHAR a, '2024-10-27 02:30'::TIMESTAMP_LTZ::VARCHAR b;
--> A|B
--> 2024-10-27 02:30:00.000 +0200|2024-10-27 02:30:00.000 +0200
