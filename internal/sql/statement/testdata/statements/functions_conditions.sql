SELECT TRUE OR NULL a, FALSE OR NULL b, FALSE AND NULL c, TRUE AND NULL d, NOT NULL e, NULL IS NULL f;
--> A|B|C|D|E|F
--> true|NULL|false|NULL|NULL|true
SELECT 1 = 1.0 a, 1 <> 2 b, 'a' < 'b' c, '10' > 9 d, 2 <= 2 e, 1 >= NULL f, DATE '2024-01-02' > '2024-01-01' g;
--> A|B|C|D|E|F|G
--> true|true|true|true|true|NULL|true
SELECT EQUAL_NULL(NULL, NULL) a, EQUAL_NULL(1, NULL) b, 1 IS DISTINCT FROM 1 c, NULL IS NOT DISTINCT FROM NULL d;
--> A|B|C|D
--> true|false|false|true
SELECT $1 x, $1 IN (1, 2.0) a, $1 NOT IN (1, NULL) b, $1 IN (0, $2) c FROM VALUES (1, 1), (2, NULL), (3, 4), (NULL, 1);
--> X|A|B|C
--> 1|true|false|true
--> 2|true|NULL|NULL
--> 3|false|NULL|false
--> NULL|NULL|NULL|NULL
SELECT 2 BETWEEN 1 AND 3 a, 'b' NOT BETWEEN 'a' AND 'b' b, 1 BETWEEN 2 AND NULL c, 3 BETWEEN 2 AND NULL d;
--> A|B|C|D
--> true|false|false|NULL
SELECT DATE '2024-01-01' IN (1);
--> error 001044: line 1, column 26: IN: DATE and INT have no type in common
SELECT CASE $1 WHEN 1 THEN 'one' WHEN NULL THEN 'none' ELSE 'many' END a, DECODE($1, 1, 'one', NULL, 'none') b, DECODE($1, 2, 0.5, 9) c
FROM VALUES (1), (2), (NULL);
--> A|B|C
--> one|one|9.0
--> many|NULL|0.5
--> many|none|9.0
SELECT COALESCE(NULL, NULL) a, COALESCE(NULL, 2, 1.5) b, IFNULL(NULL, 'x') c, NVL(1, 2) d, NVL2(0, 'y', 'n') e, NVL2(NULL, 'y', 'n') f;
--> A|B|C|D|E|F
--> NULL|2.0|x|1|y|n
SELECT NULLIF(1, 1) a, NULLIF(1, 2) b, NULLIF(1, NULL) c, NULLIF(NULL, 1) d, NULLIF('', '') e;
--> A|B|C|D|E
--> NULL|1|1|NULL|NULL
SELECT GREATEST(1, 2.5, 2) a, LEAST('b', 'a') b, GREATEST(1, NULL) c, LEAST(NULL, 1) d;
--> A|B|C|D
--> 2.5|a|NULL|NULL
SELECT COALESCE(DATE '2024-01-01', 1);
--> error 001044: line 1, column 8: COALESCE: DATE and INT have no type in common

-- An argument that a row does not take cannot fail it.
SELECT COALESCE($1, 6 / $2) a, NVL($1, 6 / $2) b, NVL2($1, 0, 6 / $2) c, DECODE($2, 0, 0, 6 / $2) d, CASE $2 WHEN 0 THEN 0 ELSE 6 / $2 END e
FROM VALUES (1, 0), (NULL, 3);
--> A|B|C|D|E
--> 1.000000|1.000000|0.000000|0.000000|0.000000
--> 2.000000|2.000000|2.000000|2.000000|2.000000
SELECT COALESCE($1, 6 / $2) FROM VALUES (1, 1), (NULL, 0);
--> COALESCE($1, 6 / $2)
--> 1.000000
--> error 100051: division by zero

-- A value that is used twice is worked out once.
SELECT COUNT(COALESCE(NULLIF(RANDOM(1) % 2, 0), 5)) a, COUNT(CASE ABS(RANDOM(2) % 2) WHEN 0 THEN 0 WHEN 1 THEN 1 END) b
FROM VALUES (1), (2), (3), (4), (5), (6), (7), (8), (9), (10), (11), (12), (13), (14), (15), (16);
--> A|B
--> 16|16

-- Text and VARIANT keep their digits beside a number.
SELECT $1 > 0 a, $1 = 0 b, $1 IN (0, 1) c, PARSE_JSON($1) BETWEEN 0 AND 1.5 d FROM VALUES ('0.000000000001'), ('1e40'), ('1.0');
--> A|B|C|D
--> true|false|false|true
--> true|false|false|false
--> true|false|true|true
SELECT '9007199254740993' = 9007199254740992 a, PARSE_JSON('9007199254740993') = 9007199254740993 b;
--> A|B
--> false|true
SELECT COALESCE(PARSE_JSON($1):n, 0) a, COALESCE(PARSE_JSON($1):n, 0)::VARCHAR b FROM VALUES ('{"n":0.123456789012}'), ('{"n":5}'), ('{}');
--> A|B
--> 0.123456789012|0.123456789012
--> 5|5
--> 0|0
