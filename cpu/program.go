package cpu

import (
	"slices"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/ir"
	"github.com/weftgpu/weft/internal/kernels/vector"
)

// A loop applies one function to n elements. It ignores the arguments that
// the function lacks. The result may be the very memory of an argument of the
// same size.
type loop = vector.Loop

// A program is an expression compiled to loops over registers, each of which
// holds one tile of values. Tiles stay in the first-level cache, so a chain of
// ops crosses main memory once, and interpreting a step is paid once a tile.
type program struct {
	sources   []source
	constants []constant
	steps     []step
	registers int
	result    int  // the register, which the last step writes if there are steps
	size      int  // bytes in an element of the result
	widest    int  // bytes in the largest element of any register
	cost      int  // of an element, roughly in additions
	streaming bool // whether the operands are worth prefetching
}

// A source brings one of a tile's grids into a register.
type source struct {
	register, grid int
	iota           bool
	scalar         bool // whether its readers take one value for the whole tile
}

// A constant fills a register with the value of a Const or Param.
type constant struct {
	register int
	node     ir.Node
}

type step struct {
	loop loop
	dst  int
	args [3]int

	// scalarForms has for each of two arguments a loop that reads only its first element, or nil.
	scalarForms [2]loop
}

// accGrid is the grid of a tile that an Acc node reads.
const accGrid = maxGrids - 1

// minStreaming is the number of elements from which operands are unlikely to
// be in any cache already. Prefetching from the last-level one only costs time.
const minStreaming = 1 << 22

// A compiler tracks each node in the two forms that it may take: as its dtype
// stores it, and widened for arithmetic. Either is made when first needed.
type compiler struct {
	program
	expr         ir.Expr
	inputs       []operand
	stored, wide []int // registers, by node
}

// noRegister is register 0, which stands for a missing argument or form.
const noRegister = 0

// compile translates an expression. Input i reads grid i of each tile.
func compile(expr ir.Expr, inputs []operand) *program {
	c := compiler{expr: expr, inputs: inputs, stored: make([]int, len(expr)), wide: make([]int, len(expr))}
	c.registers, c.cost = 1, 1
	for i, node := range expr {
		c.widest = max(c.widest, ir.Wide(node.DType).Size())
		c.stored[i] = c.node(node)
	}
	c.result, c.size = c.stored[len(expr)-1], expr.DType().Size()
	c.dropUnread()
	c.shareRegisters()
	c.streaming = len(c.steps) > 1 && len(inputs) > 0 && inputs[0].Len() >= minStreaming
	return &c.program
}

func (c *compiler) newRegister() int {
	c.registers++
	return c.registers - 1
}

func (c *compiler) emit(l loop, args ...int) int {
	s := step{loop: l, dst: c.newRegister()}
	copy(s.args[:], args)
	c.steps = append(c.steps, s)
	c.cost++
	return s.dst
}

// node emits the steps for a node, and returns the register of its stored form.
func (c *compiler) node(node ir.Node) int {
	a, b, third := int(node.Args[0]), int(node.Args[1]), int(node.Args[2])
	switch node.Func {
	case ir.Input:
		return c.source(a, c.inputs[a].Iota)
	case ir.Acc:
		return c.source(accGrid, false)
	case ir.Const, ir.Param:
		c.constants = append(c.constants, constant{c.newRegister(), node})
		return c.registers - 1
	case ir.Cast:
		return c.cast(a, node.DType)
	case ir.Where:
		return c.emit(whereLoop(node.DType.Size()), c.cast(a, dtype.Bool), c.stored[b], c.stored[third])
	case ir.Random:
		l, cost := functionLoop(ir.Random, dtype.U32)
		c.cost += cost
		return c.emit(l, c.stored[a], c.stored[b], c.stored[third])
	case ir.HighWord:
		c.widest = dtype.I64.Size()
		return c.emit(unary(highWords), c.cast(a, dtype.I64))
	case ir.Index:
		d := dtype.I32
		if ir.Wide(c.expr[a].DType) != d || c.expr[b].DType != d {
			d, c.widest = dtype.I64, dtype.I64.Size()
		}
		l, _ := functionLoop(ir.Index, d)
		return c.emit(l, c.cast(a, d), c.cast(b, d))
	default:
		return c.function(node)
	}
}

func (c *compiler) source(grid int, iota bool) int {
	for _, s := range c.sources {
		if s.grid == grid {
			return s.register
		}
	}
	c.sources = append(c.sources, source{register: c.newRegister(), grid: grid, iota: iota})
	return c.registers - 1
}

// function emits a row of the table of scalar functions.
func (c *compiler) function(node ir.Node) int {
	row := node.Func.Row()
	a, b := int(node.Args[0]), int(node.Args[row.Arity-1])
	if inner := c.expr[a]; node.Func == ir.Min && inner.Func == ir.Max && vector.Clamp(node.DType) != nil {
		return c.emit(vector.Clamp(node.DType), c.stored[inner.Args[0]], c.stored[inner.Args[1]], c.stored[b])
	}
	if l, cost := functionLoop(node.Func, c.expr[a].DType); l != nil && node.Func != ir.Pow {
		c.cost += cost
		return c.emitFunction(node.Func, c.expr[a].DType, l, c.stored[a], c.stored[b])
	}
	wide := ir.Wide(c.expr[a].DType)
	l, cost := functionLoop(node.Func, wide)
	if node.Func == ir.Pow && c.isFixed(c.expr[b]) {
		l = fixedPowerLoop(l, wide)
	}
	c.cost += cost
	result := c.emitFunction(node.Func, wide, l, c.widened(a), c.widened(b))
	if node.DType == wide || node.DType == dtype.Bool {
		return result
	}
	return c.convert(result, wide, node.DType)
}

// isFixed reports whether a node is a leaf with one value for all elements.
func (c *compiler) isFixed(node ir.Node) bool {
	if node.Func == ir.Input {
		distinct := c.inputs[node.Args[0]].Unbroadcast()
		return distinct.Len() == 1
	}
	return node.Func == ir.Const || node.Func == ir.Param
}

func (c *compiler) emitFunction(f ir.Func, d dtype.DType, l loop, a, b int) int {
	result := c.emit(l, a, b)
	c.steps[len(c.steps)-1].scalarForms = scalarForms(f, d)
	return result
}

func (c *compiler) widened(node int) int {
	if d := c.expr[node].DType; d == ir.Wide(d) {
		return c.stored[node]
	} else if c.wide[node] == noRegister {
		c.wide[node] = c.emit(widenLoop(d), c.stored[node])
	}
	return c.wide[node]
}

func (c *compiler) cast(node int, to dtype.DType) int {
	switch from := c.expr[node].DType; {
	case to == from:
		return c.stored[node]
	case to == ir.Wide(from):
		return c.widened(node)
	case vector.Cast(from, to) != nil:
		return c.emit(vector.Cast(from, to), c.stored[node])
	default:
		return c.convert(c.widened(node), ir.Wide(from), to)
	}
}

// convert emits a cast of a register of a wide dtype.
func (c *compiler) convert(register int, from, to dtype.DType) int {
	for i, l := range castLoops(from, to) {
		if i > 0 {
			c.widest = dtype.F64.Size()
		}
		register = c.emit(l, register)
	}
	return register
}

// dropUnread removes what the result does not depend on, such as a step whose work
// a later one has taken over.
func (p *program) dropUnread() {
	read := make([]bool, p.registers)
	read[p.result] = true
	for _, s := range slices.Backward(p.steps) {
		for _, arg := range s.args {
			read[arg] = read[arg] || read[s.dst]
		}
	}
	p.steps = slices.DeleteFunc(p.steps, func(s step) bool { return !read[s.dst] })
	p.sources = slices.DeleteFunc(p.sources, func(s source) bool { return !read[s.register] })
	p.constants = slices.DeleteFunc(p.constants, func(c constant) bool { return !read[c.register] })
}

// shareRegisters lets a step write a register whose last reader has run, so
// that a long chain touches as little cache as a short one. Sources and
// constants keep theirs, since they may outlive a tile.
func (p *program) shareRegisters() {
	lastRead := make([]int, p.registers)
	renamed := make([]int, p.registers)
	temporary := make([]bool, p.registers)
	for i, s := range p.steps {
		temporary[s.dst] = true
		for _, arg := range s.args {
			lastRead[arg] = i
		}
	}
	p.registers = 0
	for r := range renamed {
		if !temporary[r] {
			renamed[r] = p.registers
			p.registers++
		}
	}
	var free []int
	for i := range p.steps {
		s := &p.steps[i]
		if len(free) == 0 {
			free = append(free, p.registers)
			p.registers++
		}
		renamed[s.dst], free = free[len(free)-1], free[:len(free)-1]
		s.dst = renamed[s.dst]
		for j, arg := range s.args {
			s.args[j] = renamed[arg]
			if temporary[arg] && lastRead[arg] == i && !slices.Contains(free, renamed[arg]) {
				free = append(free, renamed[arg])
			}
		}
	}
	p.result = renamed[p.result]
	for i := range p.sources {
		p.sources[i].register = renamed[p.sources[i].register]
	}
	for i := range p.constants {
		p.constants[i].register = renamed[p.constants[i].register]
	}
}

// isCopy reports whether p only moves an operand's elements.
func (p *program) isCopy() bool {
	return len(p.steps) == 0 && len(p.sources) == 1 && !p.sources[0].iota
}

// block returns how many elements a tile should hold. Longer tiles spread the
// cost of interpretation; shorter ones leave room for more registers in the
// cache, and let memory traffic overlap arithmetic.
func (p *program) block() int {
	if len(p.steps) <= 1 {
		return 8192 / p.widest
	}
	return 4096 / p.widest
}
