package table

import "context"

type secretRecord struct {
	Secret []byte `json:"secret"`
}

var secretKind = RecordKind[secretRecord]{Name: "secret", Newest: 1, IsDisposable: true}

// SecretsUnder returns the inspector of the secrets whose partition keys start with a prefix.
func SecretsUnder(prefix string) Inspector { return secretKind.Under(prefix) }

// Secret returns the secret stored under the key. If there is none, or it is damaged, the first caller's proposal becomes it.
func Secret(ctx context.Context, t Table, key Key, proposal string) ([]byte, error) {
	var secret []byte
	err := Retry(func() error {
		stored, version, err := secretKind.Load(ctx, t, key)
		if err != nil || len(stored.Secret) > 0 {
			secret = stored.Secret
			return err
		}
		secret = []byte(proposal)
		return t.Write(ctx, Put(secretKind.Encode(key, secretRecord{Secret: secret}), version))
	})
	if err != nil {
		return nil, err
	}
	return secret, nil
}
