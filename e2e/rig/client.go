//go:build e2e || bench

package rig

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// Token is the admin token. A generated one exists once the node has started.
func (n *Node) Token() string {
	if given := n.Settings["admin_token"]; given != "" {
		return given
	}
	text, _ := os.ReadFile(filepath.Join(n.DataDir, "admin-token"))
	return strings.TrimSpace(string(text))
}

// Command prepares `reeve ARGS` as on the node's machine, with the node's settings as variables.
// Client commands therefore find the running node by themselves.
func (n *Node) Command(ctx context.Context, args ...string) *exec.Cmd {
	line := slices.Concat(n.options.Prefix, []string{n.options.Binary}, args)
	cmd := exec.CommandContext(ctx, line[0], line[1:]...)
	cmd.Env = CleanEnvironment()
	for key, value := range n.Settings {
		cmd.Env = append(cmd.Env, "REEVE_"+strings.ToUpper(key)+"="+value)
	}
	cmd.Env = append(cmd.Env, n.options.Env...)
	return cmd
}

// CLI runs Command and returns its standard output. An error holds its standard error.
func (n *Node) CLI(ctx context.Context, args ...string) (string, error) {
	var stderr bytes.Buffer
	cmd := n.Command(ctx, args...)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		err = fmt.Errorf("reeve %s: %w: %s", strings.Join(args, " "), err, bytes.TrimSpace(stderr.Bytes()))
	}
	return string(out), err
}

// Call sends a request as the operator, with body as JSON unless it is nil, and decodes the answer into out
// unless that is nil. A status of 300 or more comes with an error that holds the answer; status 0 is no answer.
func (n *Node) Call(ctx context.Context, method, path string, body, out any) (int, error) {
	var content []byte
	if body != nil {
		var err error
		if content, err = json.Marshal(body); err != nil {
			return 0, err
		}
	}
	request, err := http.NewRequestWithContext(ctx, method, n.APIURL+path, bytes.NewReader(content))
	if err != nil {
		return 0, err
	}
	request.Header.Set("Authorization", "Bearer "+n.Token())
	if body != nil {
		request.Header.Set("Content-Type", "application/json")
	}
	response, err := n.options.Client.Do(request)
	if err != nil {
		return 0, err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	switch {
	case err != nil:
		return 0, err
	case response.StatusCode >= http.StatusMultipleChoices:
		err = fmt.Errorf("%s %s: %s: %s", method, path, response.Status, answer)
	case out != nil:
		err = json.Unmarshal(answer, out)
	}
	return response.StatusCode, err
}
