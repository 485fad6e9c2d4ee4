// Rewrites templates.jsonl with what Go's text/template and sprig make of each template in it.
// To add a case, append {"template": "..."} and run `go run -mod=mod .` in this folder.
package main

import (
	"bytes"
	"encoding/json"
	"os"
	"strings"
	"text/template"
	"time"

	"github.com/Masterminds/sprig/v3"
)

type testCase struct {
	Template string  `json:"template"`
	Output   *string `json:"output,omitempty"`
	Error    bool    `json:"error,omitempty"`
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// The dot is read afresh, since a template can change it, and with json.Number, as in KWOK.
func render(source string) testCase {
	decoder := json.NewDecoder(bytes.NewReader(must(os.ReadFile("dot.json"))))
	decoder.UseNumber()
	var dot any
	must(0, decoder.Decode(&dot))
	var out strings.Builder
	parsed, err := template.New("case").Funcs(sprig.TxtFuncMap()).Parse(source)
	if err != nil || parsed.Execute(&out, dot) != nil {
		return testCase{Template: source, Error: true}
	}
	output := out.String()
	return testCase{Template: source, Output: &output}
}

func main() {
	time.Local = time.UTC
	var recorded bytes.Buffer
	encoder := json.NewEncoder(&recorded)
	encoder.SetEscapeHTML(false)
	for cases := json.NewDecoder(must(os.Open("templates.jsonl"))); cases.More(); {
		var old testCase
		must(0, cases.Decode(&old))
		must(0, encoder.Encode(render(old.Template)))
	}
	must(0, os.WriteFile("templates.jsonl", recorded.Bytes(), 0o644))
}
