package main

import (
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"
)

// krewName is the plugin's name, and must also be that of its manifest.
const krewName = "vcdebug"

type krewPlugin struct {
	metav1.TypeMeta `json:",inline"`
	Metadata        metav1.ObjectMeta `json:"metadata"`
	Spec            krewSpec          `json:"spec"`
}

type krewSpec struct {
	Version          string         `json:"version"`
	ShortDescription string         `json:"shortDescription"`
	Description      string         `json:"description"`
	Caveats          string         `json:"caveats"`
	Platforms        []krewPlatform `json:"platforms"`
}

type krewPlatform struct {
	Selector metav1.LabelSelector `json:"selector"`
	URI      string               `json:"uri"`
	SHA256   string               `json:"sha256"`
	Bin      string               `json:"bin"`
}

// krewManifest lists the plugin's archives. Without a base URL their addresses
// are bare names, which serve krew install --manifest --archive.
func (r release) krewManifest(artifacts []artifact) ([]byte, error) {
	manifest := krewPlugin{
		TypeMeta: metav1.TypeMeta{APIVersion: "krew.googlecontainertools.github.com/v1alpha2", Kind: "Plugin"},
		Metadata: metav1.ObjectMeta{Name: krewName},
		Spec: krewSpec{
			Version:          r.version,
			ShortDescription: "Explain why a Volcano job is pending",
			Description: "Says why a Volcano job is pending, with the numbers and the other parties,\n" +
				"and proves each fix by running the scheduling session again.\n" +
				"It never changes the cluster.\n",
			Caveats: "For completion through kubectl, see: kubectl vcdebug completion --help\n",
		},
	}
	for _, a := range artifacts {
		if a.program != plugin {
			continue
		}
		uri := a.name
		if r.baseURL != "" {
			uri = strings.TrimSuffix(r.baseURL, "/") + "/" + a.name
		}
		manifest.Spec.Platforms = append(manifest.Spec.Platforms, krewPlatform{
			Selector: metav1.LabelSelector{MatchLabels: map[string]string{"os": a.os, "arch": a.arch}},
			URI:      uri, SHA256: a.sha256, Bin: a.executable(plugin),
		})
	}
	return yaml.Marshal(manifest)
}
