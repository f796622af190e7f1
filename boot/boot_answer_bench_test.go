package boot

import (
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/gin-gonic/gin"

	"example.com/reeve/actors/lifecycle"
)

// BenchmarkBootAnswer shows what this package adds to a request, without the network and the actor.
func BenchmarkBootAnswer(b *testing.B) {
	answering := func(answer lifecycle.BootAnswer) http.Handler {
		answer.Host = "r1-n1"
		return New(Options{Fleet: &fakeFleet{answer: answer}})
	}
	bare, text := gin.New(), []byte("#!ipxe\nexit 1\n")
	bare.GET("/api/v0/pxe/boot", func(c *gin.Context) { c.Data(http.StatusOK, plainText[0], text) })

	for name, handler := range map[string]http.Handler{
		"bare gin": bare,
		"disk":     answering(lifecycle.BootAnswer{Kind: lifecycle.GoToDisk, Note: "the instance is ready"}),
		"wait": answering(lifecycle.BootAnswer{
			Kind: lifecycle.AskAgain, Delay: 30 * time.Second, Note: "the host is free, and waits for an instance",
		}),
	} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			request := httptest.NewRequest(http.MethodGet, bootPath+"&uuid=&platform=efi&buildarch=x86_64", nil)
			reply := httptest.NewRecorder()
			for b.Loop() {
				reply.Body.Reset()
				handler.ServeHTTP(reply, request)
			}
		})
	}
}
