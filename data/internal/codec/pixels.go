package codec

// Pixels says how an image file becomes upright, opaque, 8-bit pixels.
type Pixels struct {
	// OrientsAll applies the EXIF orientation of every file. Without it, only a JPEG's applies, unless XMP comes first.
	OrientsAll bool `json:"orients_all,omitempty"`
	// Low and High are the 16-bit values that become 0 and 255. If High is not
	// above Low, a value keeps its high byte.
	Low  uint16 `json:"low,omitempty"`
	High uint16 `json:"high,omitempty"`
	// Shade is how much darker than white the background of transparent pixels is.
	Shade uint8 `json:"shade,omitempty"`
}
