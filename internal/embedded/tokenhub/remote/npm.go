package remote

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"golang.org/x/mod/semver"

	"tokeny/internal/web"
)

// Package is what the registry says of a package.
type Package struct {
	Summary     string   `json:"summary"`
	Name        string   `json:"name"`
	Latest      string   `json:"latest"`
	Description string   `json:"description"`
	Versions    []string `json:"versions"`
	Links       []string `json:"links"`
	Docs        struct {
		Homepage   string `json:"homepage,omitempty"`
		Repository string `json:"repository,omitempty"`
		Changelog  string `json:"changelog,omitempty"`
	} `json:"docs"`
	Readme   string `json:"-"`
	Document []byte `json:"-"` // as it was sent
}

// IsPackageName reports whether the registry could hold a package of this name.
func IsPackageName(name string) bool {
	return len(name) <= 214 && regexp.MustCompile(`^(@[\w-][\w.-]*/)?[\w-][\w.-]*$`).MatchString(name)
}

// NPM looks a package up by its exact name.
func NPM(ctx context.Context, api API, name string) (*Package, error) {
	const shownVersions = 5
	if !IsPackageName(name) {
		return nil, fmt.Errorf("%q is not an npm package's name; give the exact name, with no version", name)
	}
	s, path := service{api, "The npm registry", "", "application/json"}, "/"+strings.ReplaceAll(name, "/", "%2f")
	var raw json.RawMessage
	_, err := s.get(ctx, path, nil, &raw)
	if errors.Is(err, web.ErrTooLarge) { // thousands of versions, as nightly builds leave
		_, err = s.get(ctx, path+"/latest", nil, &raw)
	}
	if err != nil {
		return nil, err
	}
	document := gjson.ParseBytes(raw).Map()
	p := &Package{Name: document["name"].Str, Latest: cmp.Or(document["dist-tags"].Get("latest").Str, document["version"].Str),
		Readme: document["readme"].Str, Links: []string{}, Document: raw}
	if document["time"].Get("unpublished").Exists() && p.Latest == "" {
		return nil, fmt.Errorf("the package %s has been unpublished", name)
	} else if p.Name == "" || p.Latest == "" {
		return nil, s.malformed()
	}
	versions := document["versions"].Map()
	latest := versions[p.Latest]
	versions[p.Latest] = latest
	field := func(key string) gjson.Result {
		if value := latest.Get(key); value.Exists() {
			return value
		}
		return document[key]
	}
	p.Versions = slices.SortedFunc(maps.Keys(versions), func(a, b string) int { return cmp.Or(semver.Compare("v"+b, "v"+a), cmp.Compare(b, a)) })
	p.Versions = p.Versions[:min(shownVersions, len(p.Versions))]
	p.Description, p.Docs.Homepage = field("description").Str, field("homepage").Str
	p.Docs.Repository = repositoryPage(cmp.Or(field("repository").Get("url").Str, field("repository").Str))
	if strings.HasPrefix(p.Docs.Repository, "https://github.com/") {
		p.Docs.Changelog = p.Docs.Repository + "/releases"
	}
	for _, link := range []string{p.Docs.Homepage, p.Docs.Repository} {
		if link != "" && !slices.Contains(p.Links, link) {
			p.Links = append(p.Links, link)
		}
	}
	p.Summary = strings.TrimSuffix(fmt.Sprintf("%s@%s: %s", p.Name, p.Latest, p.Description), ": ")
	if reason := field("deprecated").Str; reason != "" {
		p.Summary += "\nDeprecated: " + reason
	}
	return p, nil
}

// repositoryPage turns any of the ways in which package.json names a repository into its web page.
func repositoryPage(repository string) string {
	repository, _, _ = strings.Cut(repository, "#")
	repository = strings.TrimSuffix(strings.TrimSuffix(repository, "/"), ".git")
	if parts := regexp.MustCompile(`^(?:[a-z+]+://(?:[^@/]+@)?|git@)([^/:]+)[/:](.+)$`).FindStringSubmatch(repository); parts != nil {
		return "https://" + parts[1] + "/" + parts[2]
	}
	site, path, found := strings.Cut(repository, ":")
	if !found {
		site, path = "github", repository
	}
	if host := map[string]string{"github": "github.com", "gitlab": "gitlab.com", "bitbucket": "bitbucket.org"}[site]; host != "" && strings.Contains(path, "/") {
		return "https://" + host + "/" + path
	}
	return ""
}
