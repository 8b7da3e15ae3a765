package models

import (
	"github.com/origo/origo/data"
	"github.com/origo/origo/models/gan"
	"github.com/origo/origo/models/pixelcnn"
	"github.com/origo/origo/models/vae"
)

var generative = []entry{
	newEntry("vae", "variational autoencoder", anyNumbers, vae.Default, vae.New),
	newEntry("gan", "convolutional generative adversarial network", []data.Kind{data.Images}, gan.Default, gan.New),
	newEntry("pixelcnn", "masked convolutions that draw or complete an image, with an exact likelihood", []data.Kind{data.Images}, pixelcnn.Default, pixelcnn.New),
}
