package dynamo

import (
	"context"
	"errors"
	"fmt"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"

	"hoplink/internal/store/table"
)

// The terms of a write's condition.
const (
	absent        = "attribute_not_exists(" + AttrPartition + ")"
	hasOldVersion = attrVersion + " = :old"
	hasNewVersion = attrVersion + " = :new"
)

// Write implements table.Table.
func (t *Table) Write(ctx context.Context, writes ...table.Write) error {
	err := retryContended(ctx, table.ErrConflict, func() error {
		// A single write avoids the double cost of a transaction.
		if len(writes) == 1 && writes[0].Action != table.ActionCheck {
			return t.writeOne(ctx, writes[0])
		}
		return t.transact(ctx, writes)
	})
	if err == nil || errors.Is(err, table.ErrConflict) {
		return err
	}
	if len(writes) == 0 {
		return fmt.Errorf("write nothing to table %s: %w", t.name, err)
	}
	return fmt.Errorf("write item %.80q and %d more to table %s: %w", writes[0].Item.Key, len(writes)-1, t.name, err)
}

func (t *Table) writeOne(ctx context.Context, write table.Write) (err error) {
	expression, values := condition(write)
	if write.Action == table.ActionPut {
		_, err = t.client.PutItem(ctx, &dynamodb.PutItemInput{
			TableName:                 &t.name,
			Item:                      itemAttributes(write.Item),
			ConditionExpression:       expression,
			ExpressionAttributeValues: values,
		})
		return err
	}
	_, err = t.client.DeleteItem(ctx, &dynamodb.DeleteItemInput{
		TableName:                 &t.name,
		Key:                       keyAttributes(write.Item.Key),
		ConditionExpression:       expression,
		ExpressionAttributeValues: values,
	})
	return err
}

func (t *Table) transact(ctx context.Context, writes []table.Write) error {
	parts := make([]types.TransactWriteItem, len(writes))
	for i, write := range writes {
		expression, values := condition(write)
		switch write.Action {
		case table.ActionPut:
			parts[i].Put = &types.Put{
				TableName:                 &t.name,
				Item:                      itemAttributes(write.Item),
				ConditionExpression:       expression,
				ExpressionAttributeValues: values,
			}
		case table.ActionDelete:
			parts[i].Delete = &types.Delete{
				TableName:                 &t.name,
				Key:                       keyAttributes(write.Item.Key),
				ConditionExpression:       expression,
				ExpressionAttributeValues: values,
			}
		case table.ActionCheck:
			parts[i].ConditionCheck = &types.ConditionCheck{
				TableName:                 &t.name,
				Key:                       keyAttributes(write.Item.Key),
				ConditionExpression:       expression,
				ExpressionAttributeValues: values,
			}
		}
	}
	_, err := t.client.TransactWriteItems(ctx, &dynamodb.TransactWriteItemsInput{TransactItems: parts})
	return err
}

// condition returns the expression of a write's condition, and the values that it names.
// It also accepts the state that the write itself leaves, because the SDK resends a write whose reply was lost.
// A Take relies on the token that the SDK gives a transaction, by which DynamoDB knows it again.
func condition(write table.Write) (*string, attributes) {
	if write.Expect == table.AnyVersion {
		return nil, nil
	}
	isPut := write.Action == table.ActionPut
	if write.Expect == table.Absent {
		if isPut {
			return new(absent + " OR " + hasNewVersion), attributes{":new": text(write.Item.Version)}
		}
		return new(absent), nil
	}

	expression := hasOldVersion
	values := attributes{":old": text(write.Expect)}
	if isPut {
		expression += " OR " + hasNewVersion
		values[":new"] = text(write.Item.Version)
	}
	if write.Action == table.ActionDelete && !write.MustExist {
		expression += " OR " + absent
	}
	return &expression, values
}

// Add implements table.Table.
func (t *Table) Add(ctx context.Context, add table.Addition) (count int64, err error) {
	if add.Limit > 0 && add.Delta > add.Limit {
		return 0, table.ErrLimit
	}
	input := t.additionInput(add)
	var options []func(*dynamodb.Options)
	if add.Delta < 0 {
		options = append(options, atMostOnce)
	}
	err = retryContended(ctx, table.ErrLimit, func() error {
		out, err := t.client.UpdateItem(ctx, input, options...)
		if err != nil {
			return err
		}
		count = readNumber(out.Attributes[attrCount])
		return nil
	})
	if err == nil || errors.Is(err, table.ErrLimit) {
		return count, err
	}
	return count, fmt.Errorf("add to counter %.80q of table %s: %w", add.Key, t.name, err)
}

func (t *Table) additionInput(add table.Addition) *dynamodb.UpdateItemInput {
	set := "SET " + attrFormat + " = :format"
	values := attributes{":delta": number(add.Delta), ":format": number(table.FirstFormat)}
	if !add.Expires.IsZero() {
		set += ", " + AttrExpires + " = :expires"
		values[":expires"] = number(add.Expires.Unix())
	}
	input := &dynamodb.UpdateItemInput{
		TableName:                 &t.name,
		Key:                       keyAttributes(add.Key),
		UpdateExpression:          new(set + " ADD " + attrCount + " :delta"),
		ExpressionAttributeValues: values,
		ReturnValues:              types.ReturnValueAllNew,
	}
	if add.Limit > 0 {
		input.ConditionExpression = new("attribute_not_exists(" + attrCount + ") OR " + attrCount + " <= :room")
		values[":room"] = number(add.Limit - add.Delta)
	}
	return input
}

// Scrub implements table.Table. DynamoDB gives no access to its storage, so there is nothing to do.
func (*Table) Scrub(context.Context) error { return nil }
