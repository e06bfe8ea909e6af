-- Operators and their result scales.
SELECT 1 + 2 * 3 a, 7 - 10 b, -(-4) c, +'1.5' d, 7 % -2 e, MOD(-7.5, 2) f, 1.5 + 0.25 g, 1.5 * 2.25 h;
--> A|B|C|D|E|F|G|H
--> 7|-3|4|1.5|1|-1.5|1.75|3.375
SELECT 1 / 3 a, -2 / 3 b, 10.00 / 4 c, 1.0000000 / 3 d, 1 / 0.001 e, 0.0000005 * 0.0000011 f, 1e0 / 4 g;
--> A|B|C|D|E|F|G
--> 0.333333|-0.666667|2.50000000|0.333333333333|1000.000000|0.000000000001|0.25
SELECT '1.5' + 1 a, PARSE_JSON('2') * 3 b, NULL + 1 c, 1.5 - NULL d, NULL / 0 e, -NULL f, 5e0 % 3 g;
--> A|B|C|D|E|F|G
--> 2.5|6|NULL|NULL|NULL|NULL|2
SELECT 9223372036854775807::NUMBER + 1 a, 12345678901234567890.12 * 1000 b, 99999999999999999999 / 7 c, 99999999999999999999 % 7 d;
--> A|B|C|D
--> 9223372036854775808|12345678901234567890120.00|14285714285714285714.142857|1
SELECT 9223372036854775807 + 1;
--> 9223372036854775807 + 1
--> error 100046: the result is out of range for INT, which has 64 bits; cast to NUMBER for 38 digits
SELECT -(-9223372036854775807 - 1);
--> -(-9223372036854775807 - 1)
--> error 100046: the result is out of range for INT, which has 64 bits; cast to NUMBER for 38 digits
SELECT 99999999999999999999999999999999999999 + 1;
--> 99999999999999999999999999999999999999 + 1
--> error 100046: the result is out of range for NUMBER(38,0)
SELECT 1 / 0;
--> 1 / 0
--> error 100051: division by zero
SELECT 1.5 % 0;
--> 1.5 % 0
--> error 100051: division by zero
SELECT 1e0 / 0;
--> 1E0 / 0
--> error 100051: division by zero
SELECT 'x' + 1;
--> 'X' + 1
--> error 100038: cannot load "x" as FLOAT: it is not a number
SELECT TRUE + 1;
--> error 001044: line 1, column 13: +: argument 1 must be a number, and is BOOLEAN
SELECT $1 / NULLIF($2, 0) a, IFF($2 = 0, -1, $1 % $2) b, $1::FLOAT * $2 c FROM VALUES (7, 2), (1, 0), (NULL, 3), (5, NULL);
--> A|B|C
--> 3.500000|1|14
--> NULL|-1|0
--> NULL|NULL|NULL
--> NULL|NULL|NULL

-- Rounding.
SELECT ABS(-3) a, ABS(-1.50) b, ABS(-2e0) c, ABS(NULL) d, ABS('-4') e;
--> A|B|C|D|E
--> 3|1.50|2|NULL|4
SELECT ROUND(2.5) a, ROUND(-2.5) b, ROUND(1.005, 2) c, ROUND(1.5, 3) d, ROUND(1250, -2) e, ROUND(99.9, -2) f, ROUND(NULL) g, ROUND(1.5, NULL) h;
--> A|B|C|D|E|F|G|H
--> 3|-3|1.01|1.5|1300|100|NULL|NULL
SELECT ROUND(2.5, 0, 'HALF_TO_EVEN') a, ROUND(3.5, 0, 'half_to_even') b, ROUND(2.5, 0, 'HALF_AWAY_FROM_ZERO') c, ROUND(12345678901234567890.55, 1) d;
--> A|B|C|D
--> 2|4|3|12345678901234567890.6
SELECT ROUND(2.567e0, 2) a, ROUND(-0.2e0) b, CEIL(1.1e0, 2) c, FLOOR(-1.5e0) d, ROUND(1e300, 100) e, ROUND(1234e0, -2) f, ROUND(5, -100) g;
--> A|B|C|D|E|F|G
--> 2.57|0|1.1|-2|1e+300|1200|0
SELECT CEIL(1.01) a, CEIL(-1.9) b, CEIL(9.99, 1) c, CEIL(1, -1) d, FLOOR(1.99) e, FLOOR(-1.01) f, FLOOR(-1.01, 1) g, CEIL(NULL) h, FLOOR(NULL) i;
--> A|B|C|D|E|F|G|H|I
--> 2|-1|10.0|10|1|-2|-1.1|NULL|NULL
SELECT ROUND(1.256, $1) a FROM VALUES (0), (2), (5);
--> A
--> 1.000
--> 1.260
--> 1.256
SELECT ROUND(1.5, 0, 'UP');
--> error 100103: line 1, column 8: ROUND: the mode "UP" is neither HALF_AWAY_FROM_ZERO nor HALF_TO_EVEN
SELECT CEIL(9223372036854775807, -1);
--> CEIL(9223372036854775807, -1)
--> error 100046: the result is out of range for INT, which has 64 bits; cast to NUMBER for 38 digits

-- Random values.
SELECT COUNT(DISTINCT RANDOM()) a, COUNT(DISTINCT RANDOM(7)) b, COUNT(DISTINCT UUID_STRING()) c FROM VALUES (1), (2), (3);
--> A|B|C
--> 3|3|3
SELECT RANDOM(7) = RANDOM(7) a, RANDOM(7) = RANDOM(8) b, UUID_STRING() c, UUID_STRING(NULL, 'x') d;
--> A|B|C|D
--> true|false|<id>|NULL
SELECT UUID_STRING('6ba7b810-9dad-11d1-80b4-00c04fd430c8', 'python.org') = '886313e1-3b8a-5372-9b90-0c9aee199e5d' a;
--> A
--> true
SELECT UUID_STRING('x', 'y');
--> UUID_STRING('X', 'Y')
--> error 100103: "x" is no UUID
SELECT UUID_STRING('x');
--> error 000938: line 1, column 8: UUID_STRING: it takes a UUID and a name, or nothing
SELECT TRUNC(1.99) a, TRUNC(-1.99, 1) b, TRUNCATE(199, -2) c, TRUNC(1.15e0, 2) d, TRUNC(-0.5e0) e, TRUNC('2.7') f, TRUNC(NULL) g, TRUNC(1, NULL) h;
--> A|B|C|D|E|F|G|H
--> 1|-1.9|100|1.15|0|2|NULL|NULL
SELECT ZEROIFNULL(NULL) a, ZEROIFNULL(1.50) b, ZEROIFNULL(NULL::NUMBER(5,2)) c, ZEROIFNULL(NULL::FLOAT) d, ZEROIFNULL(PARSE_JSON('null')) e;
--> A|B|C|D|E
--> 0|1.50|0.00|0|0
SELECT ZEROIFNULL($1) a, ZEROIFNULL($1)::NUMBER(38,2) b FROM VALUES ('9007199254740993'), ('007'), (NULL), ('1.50');
--> A|B
--> 9007199254740993|9007199254740993.00
--> 7|7.00
--> 0|0.00
--> 1.50|1.50
SELECT ZEROIFNULL('x') a;
--> A
--> error 100038: cannot load "x" as FLOAT: it is not a number
