package shape

import (
	"maps"
	"slices"
)

// Recipe says what goes into examples, which otherwise have every member that their revision defines.
type Recipe struct {
	// Given holds values by the name of their member, at any depth. A nil value leaves the member out.
	Given map[string]any
	// Texts holds strings by the name of their member, for those that have a form, such as a URI.
	Texts map[string]string
	// Avoid names the variants that get no example: by their tag, or by a member that they require.
	Avoid []string
	// Free stands wherever any object or value may.
	Free map[string]any
	// Extra is added to each object that has named members.
	Extra map[string]any
}

// examples returns values of a shape for the member of that name. Together they hold each of its variants.
type examples func(r Recipe, name string) []any

// ParamsExamples returns params for a method that together hold every member and variant.
func ParamsExamples(revision, method string, recipe Recipe) []map[string]any {
	return catalogue()[revision][method].params.objects(recipe)
}

// ResultExamples is ParamsExamples for the result.
func ResultExamples(revision, method string, recipe Recipe) []map[string]any {
	return catalogue()[revision][method].result.objects(recipe)
}

func (s *shape) objects(recipe Recipe) (all []map[string]any) {
	if s != nil {
		for _, example := range s.examples(recipe, "") {
			all = append(all, example.(map[string]any))
		}
	}
	return all
}

func constants(values ...any) examples { return func(Recipe, string) []any { return values } }

func freeExamples(r Recipe, _ string) []any { return []any{maps.Clone(r.Free)} }

func textExamples(r Recipe, name string) []any {
	if text, given := r.Texts[name]; given {
		return []any{text}
	}
	return []any{"some " + name}
}

func wordExamples(words []string) examples {
	var values []any
	for _, word := range words {
		values = append(values, word)
	}
	return constants(values...)
}

func arrayExamples(element *shape) examples {
	return func(r Recipe, name string) []any { return []any{element.examples(r, name)} }
}

func mapExamples(element *shape) examples {
	return func(r Recipe, name string) (all []any) {
		for _, value := range element.examples(r, name) {
			all = append(all, map[string]any{"org.mcp-conform/entry": value})
		}
		return all
	}
}

// objectExamples makes as many objects as its most varied member needs.
func objectExamples(shapes members, required map[string]bool) examples {
	return func(r Recipe, _ string) (all []any) {
		choices, count := map[string][]any{}, 1
		for name, member := range shapes {
			switch value, given := r.Given[name]; {
			case required[name] && slices.Contains(r.Avoid, name):
				return nil
			case !given:
				choices[name] = member.examples(r, name)
			case value != nil:
				choices[name] = []any{value}
			}
			count = max(count, len(choices[name]))
		}
		for i := range count {
			example := map[string]any{}
			maps.Copy(example, r.Extra)
			for name, values := range choices {
				if len(values) > 0 {
					example[name] = values[i%len(values)]
				}
			}
			all = append(all, example)
		}
		return all
	}
}

func eitherExamples(alternatives []*shape) examples {
	return func(r Recipe, name string) (all []any) {
		for _, alternative := range alternatives {
			all = append(all, alternative.examples(r, name)...)
		}
		return all
	}
}

// variantExamples takes only the variant without a tag, if there is one and the recipe leaves the tag out.
func variantExamples(tag string, variants members) examples {
	return func(r Recipe, name string) (all []any) {
		if value, given := r.Given[tag]; given && value == nil && variants[""] != nil {
			return variants[""].examples(r, name)
		}
		for _, variant := range slices.Sorted(maps.Keys(variants)) {
			if variant == "" || slices.Contains(r.Avoid, variant) {
				continue
			}
			for _, example := range variants[variant].examples(r, name) {
				example.(map[string]any)[tag] = variant
				all = append(all, example)
			}
		}
		return all
	}
}
