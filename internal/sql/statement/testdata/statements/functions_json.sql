SELECT PARSE_JSON(' {"a": [1, 2]} ') a, PARSE_JSON('null') b, PARSE_JSON(' ') c, PARSE_JSON(NULL) d, TRY_PARSE_JSON('{') e, TRY_PARSE_JSON('1') f;
--> A|B|C|D|E|F
--> {"a": [1, 2]}|null|NULL|NULL|NULL|1
SELECT PARSE_JSON('{');
--> PARSE_JSON('{')
--> error 100069: "{" is not JSON: expected a key in double quotes, but the input ends
SELECT PARSE_JSON('{"a":1,"a":2}');
--> PARSE_JSON('{"A":1,"A":2}')
--> error 100069: the key "a" is repeated; AllowDuplicate keeps the last
SELECT CHECK_JSON('[1]') a, CHECK_JSON('') b, CHECK_JSON(NULL) c, CHECK_JSON('[1') d;
--> A|B|C|D
--> NULL|NULL|NULL|"[1" is not JSON: expected ',' or ']', but the input ends
SELECT TO_JSON(PARSE_JSON('{"a b": [1, "<"]}')) a, TO_JSON(PARSE_JSON('null')) b, TO_JSON('x') c, TO_JSON(NULL) d;
--> A|B|C|D
--> {"a b":[1,"<"]}|null|"x"|NULL
SELECT OBJECT_CONSTRUCT('b', 1.50, 'a"', 'x', 'c', NULL, NULL, 1, 'd', PARSE_JSON('null')) a, OBJECT_CONSTRUCT() b,
  OBJECT_CONSTRUCT_KEEP_NULL('a', NULL) c, {'d': DATE '2024-01-02', 'n': 'nan'::FLOAT} d;
--> A|B|C|D
--> {"a\"":"x","b":1.50,"d":null}|{}|{"a":null}|{"d":"2024-01-02","n":"NaN"}
SELECT OBJECT_CONSTRUCT('a', 1, 'a', 2);
--> OBJECT_CONSTRUCT('A', 1, 'A', 2)
--> error 100069: the object is given the key "a" twice
SELECT OBJECT_CONSTRUCT('a');
--> error 000938: line 1, column 8: OBJECT_CONSTRUCT: it takes pairs of a key and a value, and the last key has none
SELECT ARRAY_CONSTRUCT(1, 'a', NULL, [TRUE]) a, [] b, ARRAY_SIZE([1, [2, 3]]) c, ARRAY_SIZE([]) d, ARRAY_SIZE({'a': 1}) e, ARRAY_SIZE(NULL) f;
--> A|B|C|D|E|F
--> [1,"a",null,[true]]|[]|2|0|NULL|NULL
SELECT [PARSE_JSON(LPAD('', 1000, '[') || LPAD('', 1000, ']'))];
--> [PARSE_JSON(LPAD('', 1000, '[') || LPAD('', 1000, ']'))]
--> error 100069: "[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[["... is not JSON: the nesting is over the JSON depth limit of 1000
SELECT GET([5, 6], 1) a, GET([5], 1) b, GET({'a': 1}, 'a') c, GET({'a': 1}, 0) d, GET([5], 'a') e, GET(NULL, 1) f, [5, 6][2 - 1] g, GET([5], PARSE_JSON('0')) h;
--> A|B|C|D|E|F|G|H
--> 6|NULL|1|NULL|NULL|NULL|6|5
SELECT GET([5], -1);
--> GET([5], -1)
--> error 100103: an index counts from 0, and this is -1
SELECT GET('[5]', 0);
--> error 001044: line 1, column 8: GET: it needs a VARIANT, OBJECT or ARRAY, and has VARCHAR
SELECT GET_PATH({'a': [{'B c': 1}], 'from': 2}, $1) a FROM VALUES ('a[0]."B c"'), ('a[0][''B c'']'), ('A'), ('from'), (NULL);
--> A
--> 1
--> 1
--> NULL
--> 2
--> NULL
SELECT GET_PATH([[1]], '[0][0]') a;
--> A
--> 1
SELECT GET_PATH([1], 'a + 1');
--> error 100103: line 1, column 8: GET_PATH: "a + 1" is no path such as a.b[0]."c d"

-- What a VARIANT holds.
SELECT $1 v, TYPEOF(PARSE_JSON($1)) t, IS_ARRAY(PARSE_JSON($1)) a, IS_OBJECT(PARSE_JSON($1)) o, IS_BOOLEAN(PARSE_JSON($1)) b,
  IS_VARCHAR(PARSE_JSON($1)) s, IS_NULL_VALUE(PARSE_JSON($1)) n, IS_INTEGER(PARSE_JSON($1)) i, IS_DECIMAL(PARSE_JSON($1)) d, IS_DOUBLE(PARSE_JSON($1)) f
FROM VALUES ('[]'), ('{}'), ('true'), ('"1"'), ('null'), ('-1.0'), ('0.5'), ('1e2'), (NULL);
--> V|T|A|O|B|S|N|I|D|F
--> []|ARRAY|true|false|false|false|false|false|false|false
--> {}|OBJECT|false|true|false|false|false|false|false|false
--> true|BOOLEAN|false|false|true|false|false|false|false|false
--> "1"|VARCHAR|false|false|false|true|false|false|false|false
--> null|NULL_VALUE|false|false|false|false|true|false|false|false
--> -1.0|INTEGER|false|false|false|false|false|true|true|true
--> 0.5|DECIMAL|false|false|false|false|false|false|true|true
--> 1e2|DOUBLE|false|false|false|false|false|false|false|true
--> NULL|NULL|NULL|NULL|NULL|NULL|NULL|NULL|NULL|NULL
SELECT $1 v, IS_DATE($1) d, IS_TIME($1) t, IS_TIMESTAMP_NTZ($1) n, IS_TIMESTAMP_LTZ($1) l, IS_TIMESTAMP_TZ($1) z
FROM VALUES (TO_VARIANT(DATE '2024-01-02')), (TO_VARIANT(TIME '03:04:05.6')), (TO_VARIANT(TIMESTAMP '2024-01-02 03:04:05')),
  (TO_VARIANT('2024-01-02'::TIMESTAMP_TZ)), (TO_VARIANT('2024-01-02T03:04:05+01:00')), (TO_VARIANT(1)), (NULL);
--> V|D|T|N|L|Z
--> "2024-01-02"|true|false|false|false|false
--> "03:04:05.6"|false|true|false|false|false
--> "2024-01-02 03:04:05.000"|false|false|true|false|false
--> "2024-01-02 00:00:00.000 Z"|false|false|false|true|true
--> "2024-01-02T03:04:05+01:00"|false|false|false|true|true
--> 1|false|false|false|false|false
--> NULL|NULL|NULL|NULL|NULL|NULL

-- XML.
SELECT PARSE_XML('<a n="1"><b>2</b></a>') a, PARSE_XML('<a>1</a>', TRUE) b, PARSE_XML(' ') c, PARSE_XML(NULL) d;
--> A|B|C|D
--> {"@":"a","@n":1,"$":{"@":"b","$":2},"b":0}|{"@":"a","$":"1"}|NULL|NULL
SELECT PARSE_XML('<a></b>');
--> PARSE_XML('<A></B>')
--> error 100100: at line 1, character 4 of the text, the XML is not well formed: the element "b" is closed while "a" is open
SELECT CHECK_XML($1) a FROM VALUES ('<a/>'), (NULL), ('<a/><b/>'), ('text'), ('<a x="1" x="2"/>'), ('<a>');
--> A
--> NULL
--> NULL
--> the XML is not well formed: it has more than one outer element
--> at line 1, character 1 of the text, the XML is not well formed: the text "text" is outside any element
--> at line 1, character 1 of the text, the XML is not well formed: the attribute "x" is repeated
--> at line 1, character 4 of the text, the XML is not well formed: the file ends while the element "a" is open
SELECT XMLGET($1, 'b'):"$" a, XMLGET($1, 'b', 1):"$" b, XMLGET($1, 'b', -1) c, XMLGET($1, 'a') d
FROM VALUES (PARSE_XML('<a>x<b>1</b><c/><b>2</b></a>')), (PARSE_XML('<a><b>1</b></a>')), (PARSE_XML('<a>b</a>')), (NULL);
--> A|B|C|D
--> 1|2|NULL|NULL
--> 1|NULL|NULL|NULL
--> NULL|NULL|NULL|NULL
--> NULL|NULL|NULL|NULL
SELECT XMLGET('<a/>', 'a');
--> error 001044: line 1, column 8: XMLGET: it needs a VARIANT, OBJECT or ARRAY, and has VARCHAR
CREATE STAGE s;
--> Stage area S successfully created.
--put s a.xml <?xml version="1.0"?><!DOCTYPE a [<!ENTITY e "x">]><a n="01"> &e; <b>1.50</b><![CDATA[<]]></a>
CREATE TABLE t (v VARIANT);
--> Table T successfully created.
COPY INTO t FROM @s FILE_FORMAT = (TYPE = XML);
--> file|status|rows_parsed|rows_loaded|error_limit|errors_seen|first_error|first_error_line|first_error_character|first_error_column_name
--> s/a.xml|LOADED|1|1|1|0|NULL|NULL|NULL|NULL
SELECT v, v = PARSE_XML('<?xml version="1.0"?><!DOCTYPE a [<!ENTITY e "x">]><a n="01"> &e; <b>1.50</b><![CDATA[<]]></a>') same FROM t;
--> V|SAME
--> {"@":"a","@n":"01","$":["x",{"@":"b","$":1.50},"<"],"b":1}|true
SELECT OBJECT_KEYS(PARSE_JSON('{"b": {"c": 1}, "\\u0061": null}')) a, OBJECT_KEYS({}) b, OBJECT_KEYS(PARSE_JSON('null')) c, OBJECT_KEYS(NULL) d;
--> A|B|C|D
--> ["a","b"]|[]|NULL|NULL
SELECT OBJECT_KEYS(PARSE_JSON('[1]')) a;
--> A
--> error 100071: cannot load "[1]" as OBJECT: it is another kind of JSON value; VARIANT holds any kind
SELECT STRIP_NULL_VALUE(PARSE_JSON('null')) IS NULL a, STRIP_NULL_VALUE(PARSE_JSON('"null"')) b, STRIP_NULL_VALUE([NULL]) c, STRIP_NULL_VALUE(NULL) d;
--> A|B|C|D
--> true|"null"|[null]|NULL
SELECT ARRAY_TO_STRING(PARSE_JSON('[null, "a\\"b", 1.50, true, [1, "x"]]'), ';') a, ARRAY_TO_STRING([], ',') b, ARRAY_TO_STRING([1], NULL) c, ARRAY_TO_STRING(NULL, ',') d;
--> A|B|C|D
--> ;a"b;1.50;true;[1,"x"]||NULL|NULL
