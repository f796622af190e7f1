package spec

// Optional is a field of a change that may be left as it is.
type Optional[T any] struct {
	Set   bool
	Value T
}

// Some sets a field of a change.
func Some[T any](value T) Optional[T] { return Optional[T]{Set: true, Value: value} }

// Maybe sets a field of a change unless the pointer is nil.
func Maybe[T any](value *T) Optional[T] {
	if value == nil {
		return Optional[T]{}
	}
	return Some(*value)
}

func (o Optional[T]) Or(current T) T {
	if o.Set {
		return o.Value
	}
	return current
}
