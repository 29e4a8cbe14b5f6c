package meta

// A context is what an element hands down to its content.
type context struct {
	inert     bool // in a template: nothing in it counts
	hidden    bool // not the page's text
	noSnippet bool
	foreign   bool // SVG or MathML
	kind      role // rolePre, roleHeading, roleParagraph or roleNone
	level     uint8
	region    role // roleMain, roleNav, roleHeader, roleFooter, roleAside or roleNone
}

// withholds reports whether c keeps back something that outer does not.
func (c context) withholds(outer context) bool {
	return c.inert && !outer.inert || c.hidden && !outer.hidden || c.noSnippet && !outer.noSnippet
}

// An openElement holds depths in the stack, where 0 is none, so that no tag
// takes a search.
type openElement struct {
	context
	slot  uint16
	outer int32 // the nearest element of the same name around this one

	// The nearest of each kind, this one included.
	block, scope, table, list, template int32
}

// maxDepth is far beyond a browser's. Deeper elements are only counted.
const maxDepth = 4096

// A stack holds the open elements, by a short form of HTML's rules for building
// a tree: enough to know where a template, a heading or data-nosnippet ends.
type stack struct {
	elements []openElement // the first is the document
	nearest  [len(elements)]int32
	tooDeep  map[uint16]int // open elements beyond maxDepth, by slot
}

var (
	elementP, elementLI, elementDD, elementDT = named("p"), named("li"), named("dd"), named("dt")
	elementTR, elementTD, elementTH           = named("tr"), named("td"), named("th")
	elementTable, elementH1, elementRP        = named("table"), named("h1"), named("rp")
)

func (s *stack) reset() {
	s.popFrom(1)
	s.elements = append(s.elements[:0], openElement{})
}

func (s *stack) top() *openElement { return &s.elements[len(s.elements)-1] }

func (s *stack) empty() bool { return len(s.elements) == 1 }

// slotOf gives all headings one name, since the end tag of any closes any.
func slotOf(el *element) uint16 {
	if el.role == roleHeading {
		return elementH1.slot
	}
	return el.slot
}

func (s *stack) push(el *element, c context) {
	e, depth, slot := *s.top(), int32(len(s.elements)), slotOf(el)
	if depth > maxDepth && !c.withholds(e.context) {
		if s.tooDeep == nil {
			s.tooDeep = map[uint16]int{}
		}
		s.tooDeep[slot]++
		return
	}
	if el.is(scope) || e.foreign && !c.foreign {
		e.scope, e.block = depth, depth
	}
	if el.is(block) {
		e.block = depth
	}
	if el.is(list) {
		e.list = depth
	}
	if el == elementTable {
		e.table = depth
	}
	if el.role == roleTemplate {
		e.template = depth
	}
	e.context, e.slot, e.outer = c, slot, s.nearest[slot]
	s.nearest[slot] = depth
	s.elements = append(s.elements, e)
}

// popFrom closes the element at a depth, and all inside it.
func (s *stack) popFrom(depth int32) {
	for int32(len(s.elements)) > depth {
		s.nearest[s.top().slot] = s.top().outer
		s.elements = s.elements[:len(s.elements)-1]
	}
	if depth <= maxDepth {
		s.tooDeep = nil
	}
}

// closeWithin closes the nearest el, unless it lies outside the given depth.
func (s *stack) closeWithin(el *element, limit int32) bool {
	depth := s.nearest[slotOf(el)]
	if depth == 0 || depth < limit {
		return false
	}
	s.popFrom(depth)
	return true
}

// leaveForeign closes an <svg> or <math> that was left open.
func (s *stack) leaveForeign() {
	for s.top().foreign {
		s.popFrom(int32(len(s.elements) - 1))
	}
}

// closeImplied closes the elements that need no end tag before el.
func (s *stack) closeImplied(el *element) {
	top := *s.top()
	switch el.role {
	case roleItem:
		s.closeWithin(elementLI, max(top.list, top.scope))
	case roleDefinition:
		s.closeWithin(elementDD, max(top.list, top.scope))
		s.closeWithin(elementDT, max(top.list, top.scope))
	case roleRow, roleCell:
		s.closeWithin(elementTD, max(top.table, top.template))
		s.closeWithin(elementTH, max(top.table, top.template))
		if el.role == roleRow {
			s.closeWithin(elementTR, max(top.table, top.template))
		}
	case roleHeading:
		s.closeWithin(el, int32(len(s.elements)-1))
	case roleRuby:
		s.closeWithin(elementRP, top.block)
	}
	if el.is(block) {
		s.closeWithin(elementP, s.top().scope)
	}
}

// close acts on an end tag.
func (s *stack) close(el *element) {
	if s.tooDeep != nil && s.tooDeep[slotOf(el)] > 0 {
		s.tooDeep[slotOf(el)]--
		return
	}
	top := s.top()
	limit := top.block
	switch {
	case el.role == roleTemplate || el.role == roleForeign:
		limit = top.template
	case el.is(tablePart):
		limit = max(top.table, top.template)
	case el.is(block | scope | unseen):
		limit = top.scope
	}
	// Without Options.Text, the elements around an <svg> are not on the stack.
	if !s.closeWithin(el, limit) && (el.is(block|breakout) || el.role == roleA) {
		s.leaveForeign()
	}
}
