package rehearsal

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/kinesis"
	awss3 "github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/secretsmanager"

	"hoplink/internal/store/s3"

	"hoplink/infra/assembly"
	"hoplink/internal/app/awsenv"
)

// createTables relies on CloudFormation and the API spelling a table's keys and indexes alike.
// A replica is not made: its Region reads the same table.
func (r *Rehearsal) createTables() error {
	for resource := range r.Assembly.OfType("AWS::DynamoDB::GlobalTable") {
		defined := assembly.Properties[dynamodb.CreateTableInput](resource)
		_, err := dynamodb.NewFromConfig(r.config).CreateTable(r.ctx, &dynamodb.CreateTableInput{
			TableName:              new(resource.Name()),
			BillingMode:            defined.BillingMode,
			KeySchema:              defined.KeySchema,
			AttributeDefinitions:   defined.AttributeDefinitions,
			GlobalSecondaryIndexes: defined.GlobalSecondaryIndexes,
		})
		if err != nil {
			return fmt.Errorf("create table %s: %w", resource.ID, err)
		}
	}
	return nil
}

func (r *Rehearsal) createBuckets() error {
	for resource := range r.Assembly.OfType("AWS::S3::Bucket") {
		if _, err := s3.NewClient(r.config).CreateBucket(r.ctx, &awss3.CreateBucketInput{Bucket: new(resource.Name())}); err != nil {
			return fmt.Errorf("create bucket %s: %w", resource.ID, err)
		}
	}
	return nil
}

func (r *Rehearsal) createStreams() error {
	const onDemandShards = 4
	for resource := range r.Assembly.OfType("AWS::Kinesis::Stream") {
		shards := cmp.Or(assembly.Properties[struct{ ShardCount int32 }](resource).ShardCount, onDemandShards)
		input := &kinesis.CreateStreamInput{StreamName: new(resource.Name()), ShardCount: &shards}
		if _, err := kinesis.NewFromConfig(r.config).CreateStream(r.ctx, input); err != nil {
			return fmt.Errorf("create stream %s: %w", resource.ID, err)
		}
	}
	return nil
}

// createSecrets stores those that functions read by name. References to the others are resolved in the template.
func (r *Rehearsal) createSecrets() error {
	values := map[string]string{}
	for resource := range r.Assembly.OfType("AWS::SecretsManager::Secret") {
		if secret := assembly.Properties[struct{ Name, SecretString string }](resource); secret.Name != "" {
			values[secret.Name] = r.localize(secret.SecretString)
		}
	}
	for _, f := range r.functions {
		if name := f.variables[awsenv.ReputationSecret]; name != "" && r.options.ReputationKey != "" {
			values[name] = r.options.ReputationKey
		}
		if name := f.variables[awsenv.OIDCSecret]; name != "" && r.options.ClientSecret != "" {
			values[name] = r.options.ClientSecret
		}
	}

	client := secretsmanager.NewFromConfig(r.config)
	for name, value := range values {
		secret := &secretsmanager.CreateSecretInput{Name: new(r.guard.secretPrefix + name), SecretString: &value}
		if _, err := client.CreateSecret(r.ctx, secret); err != nil {
			return fmt.Errorf("create secret %s: %w", name, err)
		}
	}
	return nil
}

// localize puts the rehearsal's address in place of the distribution's.
func (r *Rehearsal) localize(text string) string {
	return strings.ReplaceAll(text, r.Assembly.Home.Output(awsenv.BaseURLOutput), r.URL)
}
