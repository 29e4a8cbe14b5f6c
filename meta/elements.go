package meta

import "strings"

// An element is what the parser knows of a tag's name.
type element struct {
	name   string
	hash   uint64
	slot   uint16 // its place in elements; unknown names share the free ones
	role   role
	traits trait
}

// A role marks an element that has a rule of its own.
type role uint8

const (
	roleNone role = iota
	roleA
	roleArea
	roleArticle
	roleAside
	roleBase
	roleBody
	roleBreak
	roleCell
	roleDefinition
	roleFooter
	roleForeign
	roleFrame
	roleHead
	roleHeader
	roleHeading
	roleHTML
	roleImage
	roleInput
	roleItem
	roleLink
	roleMain
	roleMedia
	roleMeta
	roleNav
	roleParagraph
	rolePre
	roleRow
	roleRowGroup
	roleRuby
	roleScript
	roleStyle
	roleTemplate
	roleTitle
)

var roles = map[role]string{
	roleA: "a", roleArea: "area", roleArticle: "article", roleAside: "aside", roleBase: "base", roleBody: "body",
	roleBreak: "br", roleCell: "td th", roleDefinition: "dd dt", roleFooter: "footer", roleForeign: "svg math",
	roleFrame: "frame iframe", roleHead: "head", roleHeader: "header", roleHeading: "h1 h2 h3 h4 h5 h6",
	roleHTML: "html", roleImage: "img image", roleInput: "input", roleItem: "li", roleLink: "link", roleMain: "main",
	roleMedia: "audio video source track embed object", roleMeta: "meta", roleNav: "nav",
	roleParagraph: "p", rolePre: "pre listing xmp plaintext", roleRow: "tr", roleRuby: "rp rt", roleScript: "script",
	roleRowGroup: "tbody tfoot thead", roleStyle: "style", roleTemplate: "template", roleTitle: "title",
}

// A trait is something that several elements have in common.
type trait uint16

const (
	void        trait = 1 << iota // has no content and no end tag
	rawText                       // its content is text, whatever it looks like
	wanted                        // counts on a page that is read for its head and links
	block                         // starts and ends a block of text
	spaced                        // stands apart from the words around it
	unseen                        // its content is not the page's text
	scope                         // an end tag inside it closes nothing outside
	tablePart                     // its end tag closes cells too
	passable                      // a list item inside it can still end the item around it
	breakout                      // ends an unclosed <svg> or <math>
	holdsHTML                     // in <svg> or <math>, its content is HTML again
	unseenInSVG                   // unseen, in <svg> or <math>
)

var traits = map[trait]string{
	void:    "area base basefont bgsound br col embed frame hr image img input keygen link meta param source track wbr",
	rawText: "iframe noembed noframes plaintext script style textarea title xmp",
	wanted:  "a area base body frame html link math meta svg template",
	block: "address article aside blockquote caption center dd details dialog dir div dl dt fieldset figcaption " +
		"figure footer form h1 h2 h3 h4 h5 h6 header hgroup hr legend li listing main menu nav ol p plaintext pre " +
		"search section summary table tbody td tfoot th thead tr ul xmp",
	spaced:    "br button iframe img input select svg text textarea",
	unseen:    "audio datalist iframe noembed noframes rp script select style template textarea title video",
	scope:     "caption marquee object table td template th",
	tablePart: "caption table tbody td tfoot th thead tr",
	passable:  "address div p",
	breakout: "b big blockquote body br center code dd div dl dt em embed h1 h2 h3 h4 h5 h6 head hr i img li " +
		"listing menu meta nobr ol p pre ruby s small span strike strong sub sup table tt u ul var",
	holdsHTML:   "annotation-xml desc foreignobject mi mn mo ms mtext title",
	unseenInSVG: "annotation annotation-xml defs desc metadata symbol",
}

// elements is a hash table, since a map would cost a twentieth of a page's time.
var elements = func() *[1024]element {
	t := new([1024]element)
	for i := range t {
		t[i].slot = uint16(i)
	}
	add := func(name string) *element {
		hash, _ := hashName([]byte(name))
		el := probe(t, hash)
		el.name, el.hash = name, hash
		return el
	}
	for r := range roleTitle + 1 {
		for name := range strings.FieldsSeq(roles[r]) {
			add(name).role = r
		}
	}
	for k := void; k <= unseenInSVG; k <<= 1 {
		for name := range strings.FieldsSeq(traits[k]) {
			add(name).traits |= k
		}
	}
	return t
}()

// lookup returns the element whose name s starts with, and the name's length.
func lookup(s []byte) (*element, int) {
	hash, n := hashName(s)
	return probe(elements, hash), n
}

func named(name string) *element {
	el, _ := lookup([]byte(name))
	return el
}

// hashName is FNV-1a over a name in lower case. Its 64 bits stand for the name.
func hashName(s []byte) (hash uint64, n int) {
	hash = 14695981039346656037
	for ; n < len(s) && !is(s[n], space|slash|closeAngle); n++ {
		hash = (hash ^ uint64(toLower(s[n]))) * 1099511628211
	}
	return hash, n
}

func probe(t *[1024]element, hash uint64) *element {
	for i := hash; ; i++ {
		if el := &t[i%uint64(len(t))]; el.hash == hash || el.hash == 0 {
			return el
		}
	}
}

func (el *element) is(k trait) bool { return el.traits&k != 0 }
