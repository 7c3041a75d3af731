package cli

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"hoplink/internal/base/plainjson"
	"hoplink/internal/cli/client"
	"hoplink/internal/contract"
)

// savedLogin is the file that hop login writes.
type savedLogin struct {
	URL string `json:"url"`
	Key string `json:"key"`
}

func (c *cli) configPath() (string, error) {
	if path := c.Getenv("HOP_CONFIG"); path != "" {
		return path, nil
	}
	dir, err := os.UserConfigDir()
	return filepath.Join(dir, "hop", "login.json"), err
}

// baseURL completes an address that has no scheme: with HTTP for this machine, and with HTTPS for any other.
func baseURL(text string) string {
	text = strings.TrimRight(strings.TrimSpace(text), "/")
	switch {
	case text == "" || strings.Contains(text, "://"):
		return text
	case strings.HasPrefix(text, "localhost") || strings.HasPrefix(text, "127."):
		return "http://" + text
	}
	return "https://" + text
}

func (c *cli) newClient(address, key string) *client.Client {
	return &client.Client{
		BaseURL: address,
		Key:     strings.TrimSpace(key),
		Warned:  func(warning string) { c.warn("warning: %s", warning) },
		Waiting: func(wait time.Duration, cause error) { c.warn("Trying again in %v: %v", wait, cause) },
	}
}

// connect returns a client for the Hop that the environment names, or else the one that hop login saved.
// The saved key is never sent to an address other than the saved one.
func (c *cli) connect() *client.Client {
	address := baseURL(c.Getenv("HOP_URL"))
	key := c.Getenv("HOP_KEY")
	if address != "" && key != "" {
		return c.newClient(address, key)
	}

	login, err := c.readLogin()
	address = cmp.Or(address, login.URL)
	if err == nil && address == "" {
		err = errors.New("no Hop to talk to: run hop login URL, or set HOP_URL and HOP_KEY")
	}
	if key == "" && address == login.URL {
		key = login.Key
	}
	hop := c.newClient(address, key)
	hop.Err = err
	return hop
}

// readLogin returns an empty login if none has been saved, or if the user has no directory for one.
func (c *cli) readLogin() (savedLogin, error) {
	var login savedLogin
	if path, err := c.configPath(); err == nil {
		data, err := os.ReadFile(path)
		if err == nil {
			err = json.Unmarshal(data, &login)
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return savedLogin{}, fmt.Errorf("cannot read %s (%w): run hop login again", path, err)
		}
	}
	return login, nil
}

// writeLogin saves a login where only this user can read it, and returns the path of the file.
func (c *cli) writeLogin(login savedLogin) (string, error) {
	path, err := c.configPath()
	if err != nil {
		return "", err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return "", err
	}
	return path, os.WriteFile(path, []byte(plainjson.String(login)+"\n"), 0o600)
}

// eachPage follows a cursor to the end. read returns the cursor of the next page.
func eachPage(read func(contract.Paged) (next string, err error)) (err error) {
	var page contract.Paged
	for {
		if page.Cursor, err = read(page); err != nil || page.Cursor == "" {
			return err
		}
	}
}

// sayDone prints the notice unless there is an error, which it returns.
func (c *cli) sayDone(err error, notice string) error {
	if err == nil {
		c.warn("%s", notice)
	}
	return err
}

func (c *cli) login() *cobra.Command {
	var address, key string
	login := command("login [URL]", "Save the address of a Hop and your key", func(ctx context.Context, args []string) error {
		input := bufio.NewReader(c.In)
		address = cmp.Or(optionalArgument(args), address, c.Getenv("HOP_URL"))
		if address == "" {
			address = c.ask(input, "Address of Hop: ", false)
		}
		key = cmp.Or(key, c.Getenv("HOP_KEY"))
		if key == "" {
			key = c.ask(input, "Key: ", true)
		}
		if address == "" || key == "" {
			return errors.New("give the address, and the key on standard input: hop login https://go.example.org")
		}
		hop := c.newClient(baseURL(address), key)
		me, err := hop.GetMe(ctx)
		if err != nil {
			return err
		}
		path, err := c.writeLogin(savedLogin{URL: hop.BaseURL, Key: hop.Key})
		if err != nil {
			return fmt.Errorf("cannot save the key (%w): set HOP_URL and HOP_KEY instead", err)
		}
		return output(c, me, func() {
			c.print("Signed in to %s as %s%s. Saved in %s.", hop.BaseURL, me.Name, when(me.Team != "", ", of the team "+me.Team), path)
		})
	})
	login.Flags().StringVar(&address, "url", "", "the address, if it is not the argument")
	login.Flags().StringVar(&key, "key", "", "the key; without this it is asked for, which keeps it out of the shell's history")
	return login
}

// ask reads one line, with a prompt if the input is a terminal. It returns an empty string at the end of the input.
func (c *cli) ask(input *bufio.Reader, prompt string, isSecret bool) string {
	descriptor, isTerminal := terminal(c.In)
	if isTerminal {
		fmt.Fprint(c.Err, prompt)
	}
	if isTerminal && isSecret {
		secret, _ := term.ReadPassword(descriptor)
		c.warn("")
		return string(secret)
	}
	line, _ := input.ReadString('\n')
	return strings.TrimSpace(line)
}
