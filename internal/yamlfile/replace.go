package yamlfile

import "go.yaml.in/yaml/v4"

// WithText is SetText on a copy.
func (v Value) WithText(s string) Value {
	node := *v.node
	node.Value, v.node = s, &node
	return v
}

// Replaced gives a copy in which each scalar is what replace gives for it, which must be of the same file.
// A list that replaces an item of a list is spliced in, and a value that does not exist replaces nothing.
func (v Value) Replaced(replace func(scalar Value) Value) Value {
	if v.Scalar() {
		if other := replace(v); other.Exists() {
			v.node, v.place = other.node, other.place
		}
		return v
	} else if !v.Exists() {
		return v
	}
	node := *v.node
	node.Content = nil
	for _, field := range v.Fields() {
		node.Content = append(node.Content, field.key, field.Replaced(replace).node)
	}
	for _, item := range v.Items() {
		if replaced := item.Replaced(replace); item.Scalar() && replaced.is(yaml.SequenceNode) {
			node.Content = append(node.Content, replaced.node.Content...)
		} else {
			node.Content = append(node.Content, replaced.node)
		}
	}
	v.node = &node
	return v
}
