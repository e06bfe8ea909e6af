SELECT 'a' || 1 || TRUE a, 'a' || NULL b, CONCAT('a', 'b', 1.50) c, TO_CHAR(X'01' || X'ff') d;
--> A|B|C|D
--> a1true|NULL|ab1.50|01FF
SELECT LENGTH('héé') a, LEN('') b, LENGTH(X'00ff') c, LENGTH(NULL) d, LENGTH(123) e;
--> A|B|C|D|E
--> 3|0|2|NULL|3
SELECT UPPER('été') a, LOWER('ÉTÉ') b, INITCAP('jEAN-luc o''neil') c, INITCAP('a-b c', '-') d, REVERSE('añb') e, UPPER(NULL) f;
--> A|B|C|D|E|F
--> ÉTÉ|été|Jean-Luc O'neil|A-B c|bña|NULL
SELECT '[' || TRIM('  a ') || ']' a, '[' || LTRIM(' a ') || ']' b, '[' || RTRIM(' a ') || ']' c, TRIM('éxaxé', 'xé') d, TRIM('a', NULL) e;
--> A|B|C|D|E
--> [a]|[a ]|[ a]|a|NULL
SELECT LPAD('7', 3, '0') a, RPAD('é', 4, 'xy') b, LPAD('abcdef', 3) c, '[' || LPAD('a', 3) || ']' d, LPAD('a', -1) e, RPAD('a', 3, '') f, LPAD(NULL, 1) g;
--> A|B|C|D|E|F|G
--> 007|éxyx|abc|[  a]||a|NULL
SELECT LPAD('a', 9223372036854775807, 'xy');
--> LPAD('A', 9223372036854775807, 'XY')
--> error 100082: the result of a function is over the limit of 16 MiB
SELECT SUBSTR('héllo', 2, 3) a, SUBSTRING('hello', -3) b, SUBSTR('hello', 0, 2) c, SUBSTR('hello', 9) d, SUBSTR('hello', 2, -1) e, SUBSTR('a', NULL) f;
--> A|B|C|D|E|F
--> éll|llo|he|||NULL
SELECT LEFT('héllo', 2) a, RIGHT('héllo', 4) b, LEFT('a', 9) c, RIGHT('a', 9) d, RIGHT('a', -1) e, LEFT(NULL, 1) f;
--> A|B|C|D|E|F
--> hé|éllo|a|a||NULL
SELECT STARTSWITH('abc', 'ab') a, ENDSWITH('abc', 'ab') b, CONTAINS('abc', 'b') c, CONTAINS(NULL, '') d;
--> A|B|C|D
--> true|false|true|NULL
SELECT POSITION('l' IN 'héllo') a, POSITION('l', 'héllo', 4) b, CHARINDEX('z', 'a') c, POSITION('', 'a', 9) d, POSITION(NULL, 'a') e;
--> A|B|C|D|E
--> 3|4|0|0|NULL
SELECT REPLACE('a-b-c', '-', '+') a, REPLACE('a-b', '-') b, REPLACE('ab', '', 'x') c, REPLACE('a', 'a', NULL) d;
--> A|B|C|D
--> a+b+c|ab|ab|NULL
SELECT REPLACE(LPAD('', 1000000), ' ', LPAD('', 1000000));
--> REPLACE(LPAD('', 1000000), ' ', LPAD('', 1000000))
--> error 100082: the result of a function is over the limit of 16 MiB
SELECT LPAD('', 10000000) || LPAD('', 10000000);
--> LPAD('', 10000000) || LPAD('', 10000000)
--> error 100082: the result of a function is over the limit of 16 MiB
SELECT SPLIT('a,"b,', ',') a, SPLIT('ab', '') b, SPLIT('', ',') c, SPLIT(NULL, ',') d;
--> A|B|C|D
--> ["a","\"b",""]|["ab"]|[""]|NULL
SELECT SPLIT_PART('a.b.c', '.', 2) a, SPLIT_PART('a.b.c', '.', -1) b, SPLIT_PART('a.b', '.', 0) c, SPLIT_PART('a.b', '.', 3) d, SPLIT_PART('a.b', '.', -3) e;
--> A|B|C|D|E
--> b|c|a||
SELECT ASCII('A') a, ASCII('') b, UNICODE('€') c, UNICODE('') d, CHR(8364) e, CHAR(65) f, CHR(NULL) g;
--> A|B|C|D|E|F|G
--> 65|0|8364|0|€|A|NULL
SELECT CHR(55296);
--> CHR(55296)
--> error 100103: 55296 is no Unicode character
SELECT MD5('abc') a, MD5_HEX('') b, MD5(NULL) c;
--> A|B|C
--> 900150983cd24fb0d6963f7d28e17f72|d41d8cd98f00b204e9800998ecf8427e|NULL
SELECT HEX_ENCODE('é') a, HEX_ENCODE(X'AB', 0) b, HEX_DECODE_STRING('c3A9') c, TRY_HEX_DECODE_STRING('zz') d, TRY_HEX_DECODE_STRING('ff') e, HEX_ENCODE(NULL) f;
--> A|B|C|D|E|F
--> C3A9|ab|é|NULL|NULL|NULL
SELECT HEX_DECODE_STRING('abc');
--> HEX_DECODE_STRING('ABC')
--> error 100115: "abc" is not pairs of hex digits
SELECT HEX_DECODE_STRING('ff');
--> HEX_DECODE_STRING('FF')
--> error 100144: "\xff" is not valid UTF-8

-- Patterns.
SELECT 'abc' LIKE 'a%' a, 'abc' LIKE 'a_' b, 'é' LIKE '_' c, 'a\nb' LIKE 'a%b' d, 'axb' LIKE 'a.b' e, 'A' NOT LIKE 'a' f, NULL LIKE '%' g, '' LIKE '' h;
--> A|B|C|D|E|F|G|H
--> true|false|true|true|false|true|NULL|true
SELECT 'ÉA' ILIKE 'é%' a, '5%' LIKE '_!%' ESCAPE '!' b, '55' LIKE '_!%' ESCAPE '!' c, 'a\\b' LIKE 'a\\b' d, LIKE('a_', 'a\\_', '\\') e;
--> A|B|C|D|E
--> true|true|false|true|true
SELECT $1 LIKE $2 a, $1 RLIKE $2 b FROM VALUES ('ab', 'a%'), ('ab', 'a.'), ('ab', NULL);
--> A|B
--> true|false
--> false|true
--> NULL|NULL
SELECT 'a' LIKE 'a!' ESCAPE '!';
--> error 100103: line 1, column 12: LIKE: the pattern "a!" ends with its escape character
SELECT 'a' LIKE 'a' ESCAPE '!!';
--> error 100103: line 1, column 12: LIKE: the escape must be one character, and is "!!"
SELECT 'ab' RLIKE 'a|ab' a, 'ab' REGEXP 'a' b, RLIKE('AB', 'a.', 'i') c, REGEXP_LIKE('AB', 'a.', 'ic') d, RLIKE('a\n', 'a.', 's') e;
--> A|B|C|D|E
--> true|false|true|false|true
SELECT $1 RLIKE 'a)(b' FROM VALUES ('a') WHERE FALSE;
--> error 100103: line 1, column 11: RLIKE: the pattern "a)(b" is no regular expression: unexpected )
SELECT 'a' RLIKE $1 FROM VALUES ('(');
--> 'A' RLIKE $1
--> error 100103: the pattern "(" is no regular expression: missing closing )
SELECT RLIKE('a', 'a', 'x');
--> error 100103: line 1, column 8: RLIKE: the parameter 'x' is none of c, i, m, e and s
SELECT REGEXP_SUBSTR('a12b345', '\\d+') a, REGEXP_SUBSTR('a12b345', '\\d+', 3) b, REGEXP_SUBSTR('a12b345', '\\d+', 1, 2) c, REGEXP_SUBSTR('a', '\\d') d;
--> A|B|C|D
--> 12|2|345|NULL
SELECT REGEXP_SUBSTR('k=v', '(.)=(.)', 1, 1, 'e') a, REGEXP_SUBSTR('k=v', '(.)=(.)', 1, 1, 'c', 2) b, REGEXP_SUBSTR('k=v', '=.', 1, 1, 'e') c,
  REGEXP_SUBSTR('a\nb', '^b', 1, 1, 'm') d, REGEXP_SUBSTR(NULL, 'a') e;
--> A|B|C|D|E
--> k|v|=v|b|NULL
SELECT REGEXP_SUBSTR('a', 'a', 0);
--> REGEXP_SUBSTR('A', 'A', 0)
--> error 100103: the position counts from 1, and the occurrence cannot be negative
SELECT REGEXP_REPLACE('a1b22', '[[:digit:]]+') a, REGEXP_REPLACE('k=v', '(.)=(.)', '\\2$1\\\\\\1') b, REGEXP_REPLACE('aaaa', 'a', 'x', 2, 2) c,
  REGEXP_REPLACE('aA', 'a', 'x', 1, 0, 'i') d, REGEXP_REPLACE('aa', 'a', 'x', 1, 3) e, REGEXP_REPLACE('a', 'a', NULL) f;
--> A|B|C|D|E|F
--> ab|v$1\k|aaxa|xx|aa|NULL
SELECT REGEXP_REPLACE('a', 'a', '\\1');
--> REGEXP_REPLACE('A', 'A', '\\1')
--> error 100103: the replacement refers to group 1, which the pattern lacks
SELECT REGEXP_REPLACE(LPAD('', 100), ' ', LPAD('', 1000000));
--> REGEXP_REPLACE(LPAD('', 100), ' ', LPAD('', 1000000))
--> error 100082: the result of a function is over the limit of 16 MiB
SELECT UPPER('straße') a, LOWER('ΟΔΟΣ') b, UPPER('ﬁn') c, UPPER('') d;
--> A|B|C|D
--> STRASSE|οδος|FIN|
SELECT REGEXP_REPLACE('abc', '', '*') a, REGEXP_SUBSTR('abc', '') b, '' RLIKE '' c, '' LIKE '' d, REGEXP_REPLACE('ab', 'x*', '-') e;
--> A|B|C|D|E
--> abc|NULL|false|true|-a-b-
SELECT CONCAT_WS('-', 'a', 1, '') a, CONCAT_WS('-', 'a') b, CONCAT_WS('-', 'a', NULL) c, CONCAT_WS(NULL, 'a') d, TO_CHAR(CONCAT_WS(X'00', X'01', X'02')) e;
--> A|B|C|D|E
--> a-1-|a|NULL|NULL|010002
-- BINARY is counted in bytes, and stays BINARY.
SELECT TO_CHAR(SUBSTR(X'00112233', 3, 2)) a, TO_CHAR(SUBSTR(X'c3a9ff', -2)) b, TO_CHAR(LEFT(X'c3a9', 1)) c, TO_CHAR(RIGHT(X'c3a9', 1)) d,
  TO_CHAR(REVERSE(X'00c3a9')) e, TO_CHAR(LPAD(X'0011', 4, X'ff')) f, TO_CHAR(RPAD(X'00', 4, X'c3a9')) g, LENGTH(LEFT(X'0011', -1)) h;
--> A|B|C|D|E|F|G|H
--> 2233|A9FF|C3|A9|A9C300|FFFF0011|00C3A9C3|0
SELECT CONTAINS(X'0122', X'12') a, CONTAINS(X'0122', X'22') b, POSITION(X'22' IN X'c3a922') c, STARTSWITH(X'0122', X'01') d, ENDSWITH(X'01', NULL) e;
--> A|B|C|D|E
--> false|true|3|true|NULL
SELECT LPAD(X'00', 2);
--> error 000938: line 1, column 8: LPAD: BINARY has no default filler; give one, such as X'00'
SELECT CONTAINS(X'0122', '12');
--> error 001044: line 1, column 8: CONTAINS: argument 2 is VARCHAR, and another is BINARY; convert one with TO_BINARY or TO_CHAR
SELECT REPLACE(X'0122', '12', '');
--> error 001044: line 1, column 8: REPLACE: argument 1 must be text, and is BINARY; TO_CHAR gives its hex, or with 'UTF8' its text
SELECT X'0122' LIKE '%12%';
--> error 001044: line 1, column 16: LIKE: argument 1 must be text, and is BINARY; TO_CHAR gives its hex, or with 'UTF8' its text
SELECT SHA1('abc') a, SHA1_HEX(X'616263') = SHA1('abc') b, TO_CHAR(SHA1_BINARY('abc')) c, TO_CHAR(MD5_BINARY('abc')) d, SHA1(NULL) e;
--> A|B|C|D|E
--> a9993e364706816aba3e25717850c26c9cd0d89d|true|A9993E364706816ABA3E25717850C26C9CD0D89D|900150983CD24FB0D6963F7D28E17F72|NULL
SELECT SHA2('abc') a, SHA2_HEX('abc', 224) b, LEFT(SHA2('abc', 384), 16) c, TO_CHAR(LEFT(SHA2_BINARY('abc', 512), 8)) d, SHA2(NULL) e;
--> A|B|C|D|E
--> ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad|23097d223405d8228642a477bda255b32aadbce4bda0b3f7e36c9da7|cb00753f45a35e8b|DDAF35A193617ABA|NULL
SELECT SHA2('abc', 1);
--> error 100103: line 1, column 8: SHA2: the size must be 224, 256, 384 or 512 bits, and is 1
-- Users store the values of HASH, so these must never change.
SELECT HASH(1.5, 'a', TRUE, NULL) a, HASH({'a': [1]}) b, HASH(X'01', DATE '2024-01-31', TIME '10:00') c,
  HASH('2024-01-31 10:00:00.5'::TIMESTAMP_NTZ, '2024-01-31 10:00:00.5 +01:00'::TIMESTAMP_TZ) d;
--> A|B|C|D
--> 216562119190605636|5723749694419865782|2341664593689179671|4292896403567960669
SELECT HASH(10) = HASH(10.00) a, HASH(10) = HASH(1e1) b, HASH(10) = HASH(10::VARIANT) c, HASH(NULL) = HASH(NULL::DATE) d,
  HASH(PARSE_JSON('{"a":1,"b":2}')) = HASH(PARSE_JSON('{"b":2, "a":1.0}')) e;
--> A|B|C|D|E
--> true|true|true|true|true
SELECT HASH(10) = HASH('10') a, HASH('a', 'bc') = HASH('ab', 'c') b, HASH(NULL) = HASH(NULL, NULL) c, HASH(NULL) = HASH('') d;
--> A|B|C|D
--> false|false|false|false
SELECT BASE64_ENCODE('héllo') a, BASE64_ENCODE(X'fbff', 0, '-_') b, BASE64_ENCODE('abcdef', 4) c, BASE64_ENCODE(X'fbff', 0, '=$%') d, BASE64_ENCODE(NULL) e;
--> A|B|C|D|E
--> aMOpbGxv|-_8=|YWJj\nZGVm|=$8%|NULL
SELECT BASE64_DECODE_STRING('aMOp\nbGxv') a, TO_CHAR(BASE64_DECODE_BINARY('-_8=', '-_')) b, TRY_BASE64_DECODE_STRING('/w==') c,
  TRY_BASE64_DECODE_BINARY('!') d, TO_CHAR(HEX_DECODE_BINARY('ff')) e, TRY_HEX_DECODE_BINARY('f') f;
--> A|B|C|D|E|F
--> héllo|FBFF|NULL|NULL|FF|NULL
SELECT BASE64_DECODE_STRING('YQ') a;
--> A
--> error 100114: "YQ" is not base64 with its padding
SELECT BASE64_ENCODE('a', 0, '/');
--> error 100103: line 1, column 8: BASE64_ENCODE: the alphabet "/" must replace +, / and = in turn, and leave three different ASCII symbols
SELECT PARSE_URL('https://me:pw@example.com:8443/a/b%20c?x=1&y=%zz&flag#top') a;
--> A
--> {"fragment":"top","host":"me:pw@example.com","parameters":{"flag":null,"x":"1","y":"%zz"},"path":"a/b%20c","port":"8443","query":"x=1&y=%zz&flag","scheme":"https"}
SELECT PARSE_URL('mailto:ann@example.com') a, PARSE_URL('http://[::1]/'):host b, PARSE_URL('example.com', 1) c, PARSE_URL(NULL) d;
--> A|B|C|D
--> {"fragment":null,"host":null,"parameters":null,"path":"ann@example.com","port":null,"query":null,"scheme":"mailto"}|"[::1]"|{"error":"the URL \"example.com\" does not start with a scheme, such as https"}|NULL
SELECT PARSE_URL('x') a;
--> A
--> error 100103: the URL "x" does not start with a scheme, such as https
SELECT PARSE_IP('192.0.2.77/26', 'INET') a;
--> A
--> {"family":4,"host":"192.0.2.77","ip_fields":[3221226061,0,0,0],"ip_type":"inet","ipv4":3221226061,"ipv4_range_end":3221226111,"ipv4_range_start":3221226048,"netmask_prefix_length":26,"snowflake$type":"ip_address"}
SELECT PARSE_IP('2001:db8::1/33', 'cidr') a;
--> A
--> {"family":6,"hex_ipv6":"20010DB8000000000000000000000001","hex_ipv6_range_end":"20010DB87FFFFFFFFFFFFFFFFFFFFFFF","hex_ipv6_range_start":"20010DB8000000000000000000000000","host":"2001:db8::1","ip_fields":[536939960,0,0,1],"ip_type":"cidr","netmask_prefix_length":33,"snowflake$type":"ip_address"}
SELECT PARSE_IP('192.0.2.1', 'INET') a, PARSE_IP('192.0.2.1/33', 'INET', 1) b, PARSE_IP(NULL, 'INET') c;
--> A|B|C
--> {"family":4,"host":"192.0.2.1","ip_fields":[3221225985,0,0,0],"ip_type":"inet","ipv4":3221225985,"netmask_prefix_length":null,"snowflake$type":"ip_address"}|{"error":"the mask of \"192.0.2.1/33\" must be from 0 to 32 bits"}|NULL
SELECT PARSE_IP('x', 'INET') a;
--> A
--> error 100103: "x" is no IPv4 or IPv6 address
SELECT PARSE_IP('192.0.2.1', 'MAC');
--> error 100103: line 1, column 8: PARSE_IP: the type "mac" is neither INET nor CIDR
-- A function is suggested only for a slip of the keys.
SELECT UPPR('a');
--> error 002140: line 1, column 8: there is no function "UPPR"; did you mean UPPER?
SELECT LENGHT('a');
--> error 002140: line 1, column 8: there is no function "LENGHT"; did you mean LENGTH?
SELECT STARTS_WITH('a', 'b');
--> error 002140: line 1, column 8: there is no function "STARTS_WITH"; did you mean STARTSWITH?
SELECT SIN(1);
--> error 002140: line 1, column 8: there is no function "SIN"; docs/functions.md lists the functions, and says how to add one in Go
SELECT SQRT(1);
--> error 002140: line 1, column 8: there is no function "SQRT"; docs/functions.md lists the functions, and says how to add one in Go
SELECT ARRAY_SLICE([1], 0, 1);
--> error 002140: line 1, column 8: there is no function "ARRAY_SLICE"; docs/functions.md lists the functions, and says how to add one in Go
