package v1

import (
	"fmt"
	"regexp"
)

// The schema markers repeat these patterns.
var (
	encodingPattern = regexp.MustCompile(`^[-_.:a-zA-Z0-9]+$`)
	commentPattern  = regexp.MustCompile(`^[^\s"][^"\r\n]*$`)
)

// encoding checks the form of the name. The parser knows which names exist.
func (f *faults) encoding(r *RowSource) {
	const path = "spec.rows.encoding"
	if r.Encoding == "" {
		return
	}
	if r.YAML != "" || r.CSV != "" {
		f.add(path, "inline rows are always UTF-8: remove encoding, it is only for configMapKeyRef and secretKeyRef")
	}
	if !encodingPattern.MatchString(r.Encoding) {
		f.add(path, "is not the name of an encoding: use one such as windows-1250 or shift_jis")
	}
	f.length(path, r.Encoding, MaxEncodingLength)
}

func (f *faults) csvOptions(r *RowSource) {
	isYAML := r.YAML != "" || r.Format == FormatYAML
	if isYAML && len(r.Header) > 0 {
		f.add("spec.rows.header", "header is only for CSV: remove it, YAML rows name their own fields")
	}
	f.count("spec.rows.header", len(r.Header), MaxHeaderFields)
	for i, name := range r.Header {
		path := fmt.Sprintf("spec.rows.header[%d]", i)
		if name == "" {
			f.add(path, "is empty: name the field, and leave it out with select")
		}
		f.length(path, name, MaxFieldLength)
	}
	if r.Comment == "" {
		return
	}
	if isYAML {
		f.add("spec.rows.comment", "comment is only for CSV: remove it, YAML has comments of its own")
	}
	if !commentPattern.MatchString(r.Comment) {
		f.add("spec.rows.comment", "starts with a space, or has a double quote or a line end: use text such as '#' or '//'")
	}
	f.length("spec.rows.comment", r.Comment, MaxCommentLength)
}
