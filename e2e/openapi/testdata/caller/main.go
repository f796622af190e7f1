// Command caller uses Reeve through a generated client alone, which the test puts beside this file.
package main

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"os"
)

func main() {
	server, token, script := os.Args[1], os.Args[2], os.Args[3]
	ctx := context.Background()
	reeve := must(NewClientWithResponses(server, WithRequestEditorFn(func(_ context.Context, r *http.Request) error {
		r.Header.Set("Authorization", "Bearer "+token)
		return nil
	})))
	order := NewInstance{
		Name: "web-1", IpxeScript: &script, Completion: new(NewInstanceCompletion("phone-home")),
		Labels: &map[string]string{"role": "web"},
	}

	instance := must(reeve.CreateInstanceWithResponse(ctx, &CreateInstanceParams{IdempotencyKey: new("first")},
		order)).JSON201
	fmt.Println("created:", instance.Status)

	order.Name = "web-2"
	fmt.Println("refused:", must(reeve.CreateInstanceWithResponse(ctx, nil, order)).ApplicationproblemJSONDefault.Code)

	wait := &GetInstanceParams{Wait: new("2m")}
	instance = must(reeve.GetInstanceWithResponse(ctx, instance.Id, wait)).JSON200
	fmt.Println("waited:", instance.Status, "on", instance.Evidence)

	fmt.Println("listed:",
		len(must(reeve.ListInstancesWithResponse(ctx, &ListInstancesParams{Label: &[]string{"role=web"}})).JSON200.Items))

	fmt.Println("deleted:", must(reeve.DeleteInstanceWithResponse(ctx, instance.Id, nil)).JSON202.Status)
	fmt.Println("waited:", must(reeve.GetInstanceWithResponse(ctx, instance.Id, wait)).ApplicationproblemJSONDefault.Code)
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}
