package meta

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/nazik-go/nazik/internal/usage"
)

// Directives are what a page asks of one robot. The zero value restricts nothing.
type Directives struct {
	NoIndex      bool `json:"noindex,omitzero"`      // noindex, or none
	NoFollow     bool `json:"nofollow,omitzero"`     // nofollow, or none
	NoArchive    bool `json:"noarchive,omitzero"`    // noarchive, or nocache
	NoSnippet    bool `json:"nosnippet,omitzero"`    // nosnippet, or max-snippet:0
	NoImageIndex bool `json:"noimageindex,omitzero"` // do not index the page's images
	NoTranslate  bool `json:"notranslate,omitzero"`  // do not offer a translation

	// IndexIfEmbedded lets a NoIndex page be indexed as part of one that frames it.
	IndexIfEmbedded bool `json:"indexifembedded,omitzero"`

	// MaxSnippet is the longest snippet in characters; 0 is no limit.
	MaxSnippet int `json:"max_snippet,omitzero"`
	// MaxImagePreview is the largest preview of an image.
	MaxImagePreview ImagePreview `json:"max_image_preview,omitzero"`
	// MaxVideoPreview is the longest preview of a video in seconds; 0 is no limit.
	MaxVideoPreview int `json:"max_video_preview,omitzero"`
	// NoVideoPreview is max-video-preview:0, which allows a still image at most.
	NoVideoPreview bool `json:"no_video_preview,omitzero"`

	// UnavailableAfter is when the page must leave the index, in UTC; zero is never.
	UnavailableAfter time.Time `json:"unavailable_after,omitzero"`

	// Usage is what the page says of search and AI. noai and a TDM reservation
	// refuse AITrain and AIInput, and noimageai refuses AITrain.
	Usage Usage `json:"usage,omitzero"`
	// NoImageAI is noimageai: the page's images are not for AI.
	NoImageAI bool `json:"noimageai,omitzero"`

	// Unknown holds the first 32 different words that were addressed to the
	// robot and not understood, in lower case, such as "noodp".
	Unknown []string `json:"unknown,omitempty"`
}

// maxUnknown is several times what any real page has.
const maxUnknown = 32

// ImagePreview is a value of max-image-preview. It is empty if none is given.
type ImagePreview string

// The sizes of an image preview.
const (
	ImagePreviewLarge    ImagePreview = "large"    // up to the width of the screen
	ImagePreviewStandard ImagePreview = "standard" // a thumbnail
	ImagePreviewNone     ImagePreview = "none"
)

// previews runs from the least restrictive to the most.
var previews = []ImagePreview{ImagePreviewLarge, ImagePreviewStandard, ImagePreviewNone}

// Usage is what a site says about each use of its content. It is the same type
// as robots.Usage, so that the two can be merged:
//
//	type Usage struct {
//		Search  Permission // a search index, with links and short excerpts
//		AIInput Permission // input to a model as it answers
//		AITrain Permission // training or fine-tuning a model
//	}
//
//	func (u Usage) Merge(other Usage) Usage // No beats Yes, and Yes beats Unstated
//	func (u Usage) ContentUsage() string    // as the value of a Content-Usage header
//	func (u Usage) ContentSignal() string   // as the value of a Content-Signal line
type Usage = usage.Usage

// Permission is a site's answer about one use. It prints, and is marshalled, as
// "unstated", "yes" or "no".
type Permission = usage.Permission

// The answers that a site can give.
const (
	Unstated = usage.Unstated
	Yes      = usage.Yes
	No       = usage.No
)

// CanIndex reports whether the page may be in a search index at the given time:
// it does not say noindex, has not expired, and does not refuse Usage.Search.
func (d Directives) CanIndex(now time.Time) bool {
	expired := !d.UnavailableAfter.IsZero() && now.After(d.UnavailableAfter)
	return !d.NoIndex && !expired && d.Usage.Search != No
}

// CanFollow reports whether the page's links may be followed. Single links can
// still refuse: [Page.Follow] heeds both.
func (d Directives) CanFollow() bool { return !d.NoFollow }

// CanArchive reports whether a copy of the page may be kept and shown.
func (d Directives) CanArchive() bool { return !d.NoArchive }

// SnippetLength returns how many characters of the page may be shown by a
// caller who has room for want: want, or fewer, or 0 for no snippet at all.
func (d Directives) SnippetLength(want int) int {
	if d.NoSnippet || want <= 0 {
		return 0
	}
	return tighter(want, d.MaxSnippet)
}

// Merge returns the sum of two sets of directives, in which the more restrictive
// of each pair wins. It changes neither.
func (d Directives) Merge(other Directives) Directives {
	theirs := other.flags()
	for i, flag := range d.flags() {
		*flag = *flag || *theirs[i]
	}
	d.MaxSnippet = tighter(d.MaxSnippet, other.MaxSnippet)
	d.MaxVideoPreview = tighter(d.MaxVideoPreview, other.MaxVideoPreview)
	d.limitImagePreview(other.MaxImagePreview)
	d.expire(other.UnavailableAfter)
	d.Usage = d.Usage.Merge(other.Usage)
	d.Unknown = slices.Clip(d.Unknown)
	for _, word := range other.Unknown {
		d.keepUnknown(word)
	}
	return d
}

// String returns the directives as the value of an X-Robots-Tag header, which
// [FromHeader] reads back the same; "all" if they say nothing. What noai cannot
// say of Usage is written as in Content-Usage, such as "search=n". Other robots
// look for that in a header of its own, which Usage.ContentUsage writes.
func (d Directives) String() string {
	var words []string
	for i, flag := range d.flags() {
		if *flag {
			words = append(words, flagWords[i])
		}
	}
	if d.MaxSnippet > 0 {
		words = append(words, "max-snippet:"+strconv.Itoa(d.MaxSnippet))
	}
	if d.MaxImagePreview != "" {
		words = append(words, "max-image-preview:"+string(d.MaxImagePreview))
	}
	if d.MaxVideoPreview > 0 {
		words = append(words, "max-video-preview:"+strconv.Itoa(d.MaxVideoPreview))
	}
	if !d.UnavailableAfter.IsZero() {
		words = append(words, "unavailable_after: "+d.UnavailableAfter.UTC().Format(time.RFC3339))
	}
	rest := d.Usage
	if rest.AITrain == No && rest.AIInput == No {
		words, rest = append(words, "noai"), Usage{Search: rest.Search}
	} else if rest.AITrain == No && d.NoImageAI {
		rest.AITrain = Unstated
	}
	if rest != (Usage{}) {
		words = append(words, rest.ContentUsage())
	}
	if words = append(words, d.Unknown...); len(words) == 0 {
		return "all"
	}
	return strings.Join(words, ", ")
}

// flagWords are the words for the fields that flags returns, in their order.
var flagWords = [...]string{
	"noindex", "nofollow", "noarchive", "nosnippet", "noimageindex", "notranslate",
	"indexifembedded", "noimageai", "max-video-preview:0",
}

func (d *Directives) flags() [len(flagWords)]*bool {
	return [...]*bool{
		&d.NoIndex, &d.NoFollow, &d.NoArchive, &d.NoSnippet, &d.NoImageIndex, &d.NoTranslate,
		&d.IndexIfEmbedded, &d.NoImageAI, &d.NoVideoPreview,
	}
}

func (d *Directives) limitImagePreview(p ImagePreview) {
	if slices.Index(previews, p) > slices.Index(previews, d.MaxImagePreview) {
		d.MaxImagePreview = p
	}
}

func (d *Directives) expire(t time.Time) {
	if !t.IsZero() && (d.UnavailableAfter.IsZero() || t.Before(d.UnavailableAfter)) {
		d.UnavailableAfter = t
	}
}

func (d *Directives) keepUnknown(word string) {
	if len(d.Unknown) < maxUnknown && !slices.Contains(d.Unknown, word) {
		d.Unknown = append(d.Unknown, strings.Clone(word))
	}
}

// tighter returns the lower of two limits, where 0 or less is no limit.
func tighter(a, b int) int {
	if a <= 0 || b <= 0 {
		return max(a, b, 0)
	}
	return min(a, b)
}
