package custom

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/vcdebug/vcdebug/cluster/manifest"
)

// Parse reads descriptions in YAML or JSON, as a list or as documents.
func Parse(data []byte) (Descriptions, error) {
	all, err := decode(data, (*Description).check)
	if err == nil && len(all) == 0 {
		err = errors.New("it describes no kind")
	}
	return all, err
}

func decode(data []byte, check func(*Description) error) (all Descriptions, fault error) {
	refuse := func(err error) {
		if fault == nil {
			fault = err
		}
	}
	err := manifest.Scan(bytes.NewReader(data), manifest.Handler{
		Object: func(document *manifest.Document) (func(), error) {
			d, err := descriptionIn(document, check)
			return func() {
				if slices.ContainsFunc(all, func(earlier *Description) bool { return earlier.TypeMeta == d.TypeMeta }) {
					refuse(document.Errorf("it is described twice"))
				}
				all = append(all, d)
			}, err
		},
		List: func(*manifest.Document) error { return nil },
		Skipped: func(why *manifest.Error) {
			refuse(&manifest.Error{Line: why.Line, Err: errors.New("a description needs an apiVersion and a kind")})
		},
	})
	refuse(err)
	return all, fault
}

func descriptionIn(document *manifest.Document, check func(*Description) error) (*Description, error) {
	d := new(Description)
	unknown, err := document.Decode(d)
	switch {
	case err != nil:
		return nil, err
	case document.Has("spec"):
		return nil, document.Errorf("this is an object, and no description of its kind; pass it with -f")
	case len(unknown) > 0 && unknown[0].Meant != "":
		return nil, document.ErrorOn(unknown[0].Line, fmt.Sprintf("%s: no such field; did you mean %q?", unknown[0].Path, unknown[0].Meant))
	case len(unknown) > 0:
		return nil, document.ErrorOn(unknown[0].Line, unknown[0].Path+": no such field")
	}
	if err := check(d); err != nil {
		return nil, document.Errorf("%v", err)
	}
	return d, nil
}

// check is for a user's description. A built-in one may leave to code what this demands.
func (d *Description) check() error {
	group, version, _ := strings.Cut(d.APIVersion, "/")
	switch {
	case !strings.Contains(group, ".") || len(validation.IsDNS1123Subdomain(group))+len(validation.IsDNS1035Label(version)) > 0:
		return fmt.Errorf("apiVersion %q is not a custom resource's, such as example.com/v1", d.APIVersion)
	case !plainName.MatchString(d.Kind):
		return fmt.Errorf("kind %q is not a name", d.Kind)
	case len(d.Roles) == 0:
		return errors.New("it has no roles")
	case d.Part || d.ClusterWide:
		return errors.New("part and clusterWide are for built-in kinds: yours must be a workload in a namespace")
	}
	for _, path := range [...]Path{d.Queue, d.PriorityClass, d.MinMember, d.MinResources, d.Suspend} {
		if strings.HasPrefix(string(path), "status.") {
			return fmt.Errorf("%s is in the status, which no fix could change", path)
		}
	}
	for _, field := range d.Patchable {
		if !slices.Contains(allFields, field) {
			return fmt.Errorf("patchable has %q, which is none of %v", field, allFields)
		}
	}
	for _, test := range [...]Test{d.Held, d.Completed, d.Failed, d.ManagedBy, d.AsksForVolcano} {
		if (test.Field == "") != (len(test.In) == 0) {
			return errors.New("a test with a field lists its values under in, and only such a test does")
		}
	}
	if err := d.checkRoles(); err != nil {
		return err
	}
	_, err := d.types()
	return err
}

// checkRoles sees to it that no two pods get one name.
func (d *Description) checkRoles() error {
	several := len(d.Roles) > 1 || strings.Contains(string(d.Roles[0].At), "*")
	for _, role := range d.Roles {
		switch {
		case role.At == "" || role.Template == "":
			return errors.New("a role needs both at and template")
		case role.At != "spec" && !strings.HasPrefix(string(role.At), "spec."):
			return fmt.Errorf("the role at %s is not in spec", role.At)
		case strings.Contains(string(role.At), eachOfList) && role.NameFrom == "":
			return fmt.Errorf("the roles at %s need nameFrom", role.At)
		case several && role.Name == "" && role.NameFrom == "" && !strings.Contains(string(role.At), eachOfMap):
			return fmt.Errorf("the role at %s needs a name", role.At)
		}
	}
	inPodName := []string{"{name}", "{index}"}
	if several {
		inPodName = append(inPodName, "{role}")
	}
	return errors.Join(checkPattern("podGroup", d.PodGroup, []string{"{name}"}), checkPattern("podName", d.PodName, inPodName, "{role}"))
}

var placeholder = regexp.MustCompile(`\{[^}]*\}`)

func checkPattern(field, pattern string, needed []string, optional ...string) error {
	found := placeholder.FindAllString(pattern, -1)
	for _, name := range found {
		if !slices.Contains(needed, name) && !slices.Contains(optional, name) {
			return fmt.Errorf("%s has %s, which stands for nothing", field, name)
		}
	}
	for _, name := range needed {
		if pattern != "" && !slices.Contains(found, name) {
			return fmt.Errorf("%s needs %s", field, name)
		}
	}
	return nil
}
