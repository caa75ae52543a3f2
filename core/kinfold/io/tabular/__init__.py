"""Parse delimited text and workbooks into tables of named string columns."""
