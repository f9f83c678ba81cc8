package wire

func (p *parser) valueInfo() ValueInfo {
	v := record[ValueInfo](p)
	for field := range p.message() {
		switch field {
		case 1:
			v.Name = p.text()
		case 2:
			p.valueType(v)
		}
	}
	return *v
}

func (p *parser) valueType(v *ValueInfo) {
	for field := range p.message() {
		switch field {
		case 1:
			p.tensorType(v)
		case 4:
			v.Container = "sequence"
		case 5:
			v.Container = "map"
		case 8:
			v.Container = "sparse tensor"
		case 9:
			p.optionalType(v)
		}
	}
}

func (p *parser) optionalType(v *ValueInfo) {
	if v.Optional {
		p.corrupt("an optional type holds another")
	}
	v.Optional = true
	for field := range p.message() {
		if field == 1 {
			p.valueType(v)
		}
	}
}

func (p *parser) tensorType(v *ValueInfo) {
	for field := range p.message() {
		switch field {
		case 1:
			v.Type = ElementType(p.int())
		case 2:
			v.Shape = []Dim{}
			for field := range p.message() {
				if field == 1 {
					v.Shape = append(v.Shape, p.dim())
				}
			}
		}
	}
}

func (p *parser) dim() Dim {
	dim := Dim{Size: -1}
	for field := range p.message() {
		switch field {
		case 1:
			dim.Size = max(p.int(), -1)
		case 2:
			dim.Name = p.text()
		}
	}
	return dim
}
