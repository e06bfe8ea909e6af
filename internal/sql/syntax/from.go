package syntax

// from consumes what follows FROM: one source, and any FLATTENs after it.
func (p *Parser) from() Source {
	source := p.firstSource()
	for p.isAny(",", "CROSS JOIN") {
		at := p.Peek().Place
		feature := "CROSS JOIN"
		if p.Expect(",", "CROSS JOIN") == "," {
			feature = "a second source in FROM"
		}
		if !p.isFlatten() {
			p.Fail(at.Unsupported(feature))
		}
		source = p.flatten(source)
	}
	p.refuseAfterSource()
	return source
}

func (p *Parser) firstSource() Source {
	if p.isFlatten() {
		return p.flatten(nil)
	}
	at := p.Peek().Place
	source := p.source()
	p.refuseAfterSource()
	alias := p.Alias()
	if alias == "" {
		return source
	}
	return &Aliased{Place: at, Source: source, Alias: alias, Columns: p.ColumnList()}
}

func (p *Parser) refuseAfterSource() {
	p.refuse("AT (", "BEFORE (", "CHANGES (", "PIVOT (", "UNPIVOT", "MATCH_RECOGNIZE", "SAMPLE", "TABLESAMPLE", "START WITH", "CONNECT BY")
	if p.isAny("JOIN", "INNER", "LEFT", "RIGHT", "FULL", "NATURAL", "ASOF JOIN") {
		p.Unsupported("JOIN")
	}
}

func (p *Parser) source() Source {
	first := p.Peek()
	switch {
	case p.Is("LATERAL"):
		p.Unsupported("LATERAL")
	case p.Is("VALUES"):
		return p.values()
	case p.Is("( VALUES"):
		p.Next()
		values := p.values()
		p.Expect(")")
		return values
	case p.Is("("):
		return &Subquery{p.Subquery()}
	case first.Kind == Location, first.Kind == String:
		return p.stagedFiles()
	case p.Accept("DIRECTORY ("):
		directory := &Directory{p.StagePath()}
		p.Expect(")")
		return directory
	case p.Is("ERROR_TABLE ("):
		return p.errorTable()
	case p.Is("TABLE ("):
		return p.tableFunction()
	case IsReserved(first):
		p.Expected("a table, a stage or a query")
	}
	return &Named{Place: first.Place, Name: p.Name()}
}

func (p *Parser) values() *Values {
	var rows [][]*Node
	p.Expect("VALUES")
	p.List(func() {
		at := p.Peek().Place
		var row []*Node
		p.Expect("(")
		p.List(func() { row = append(row, p.valueOfRow()) })
		p.Expect(")")
		if len(rows) > 0 && len(row) != len(rows[0]) {
			p.Fail(at.Errorf(CodeColumnCount, "this row has %d values, and the first has %d", len(row), len(rows[0])))
		}
		rows = append(rows, row)
	})
	return &Values{rows}
}

func (p *Parser) tableFunction() *TableFunction {
	p.Expect("TABLE (")
	qualifier := p.qualifier()
	call := p.Call()
	call.Qualifier = qualifier
	p.Expect(")")
	return &TableFunction{call}
}

// errorTable reads ERROR_TABLE(name) as TABLE(ERROR_TABLE(name)), in which a bare name looks like a column.
func (p *Parser) errorTable() *TableFunction {
	at := p.Peek().Place
	p.Expect("ERROR_TABLE (")
	table := &Node{Op: Column, Place: p.Peek().Place}
	name := p.Name()
	last := len(name) - 1
	table.Qualifier, table.Name = name[:last], name[last]
	p.Expect(")")
	return &TableFunction{p.apply(at, "ERROR_TABLE", table)}
}

func (p *Parser) isFlatten() bool {
	return p.isAny("LATERAL FLATTEN (", "TABLE ( FLATTEN (", "FLATTEN (")
}

func (p *Parser) flatten(before Source) *Flatten {
	isEnclosed := p.AcceptOne("LATERAL", "TABLE (") == "TABLE ("
	call := p.Call()
	if isEnclosed {
		p.Expect(")")
	}
	return &Flatten{From: before, Call: call, Alias: p.Alias()}
}

// stagedFiles consumes @stage/path, with any (FILE_FORMAT => name, PATTERN => '...'), which may follow its alias.
func (p *Parser) stagedFiles() *StagedFiles {
	files := &StagedFiles{Path: p.StagePath()}
	aliasIsFirst := p.PeekAt(1).Is("(") && p.PeekAt(3).Is("=>") || p.Is("AS") && p.PeekAt(4).Is("=>")
	if aliasIsFirst {
		files.Alias = p.Alias()
	}
	if !p.Accept("(") {
		return files
	}
	p.List(func() {
		argument := StageArgument{Place: p.Peek().Place}
		argument.Name = p.Expect("FILE_FORMAT", "PATTERN")
		p.Expect("=>")
		mark := p.Mark()
		p.skipValue()
		argument.Value = p.Since(mark)
		files.Arguments = append(files.Arguments, argument)
	})
	p.Expect(")")
	return files
}

// skipValue consumes the value of a StageArgument. Whether it suits the argument is for binding to say.
func (p *Parser) skipValue() {
	first := p.Peek()
	if parameter := p.Parameter(); parameter != nil {
		if parameter.Unbound {
			p.Fail(first.NeedsValue())
		}
		return
	}
	switch {
	case p.Accept("("):
		p.Nested(p.skipList)
	case (first.Kind == Word || first.Kind == Quoted) && p.PeekAt(1).Is("."):
		p.Name()
	case first.Kind == Symbol, first.Kind == Dollar, first.Kind == End:
		p.Expected("a value")
	default:
		p.Next()
	}
}

// skipList consumes values or options, and the parenthesis that closes them.
func (p *Parser) skipList() {
	for p.err == nil && !p.Accept(")") {
		if p.AcceptOne(",", "=", "-") == "" {
			p.skipValue()
		}
	}
}
