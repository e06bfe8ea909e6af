-- What is wrong with a statement is named, with its place.
SELEKT 1;
--> error 001003: line 1, column 1: syntax error: expected a statement, found "SELEKT"; did you mean SELECT?
/* never closed;
--> error 001003: line 1, column 1: this comment is never closed
