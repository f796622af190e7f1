package boot

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/gin-gonic/gin"

	"example.com/reeve/actors/lifecycle"
)

// BenchmarkBootAnswer shows what this package adds to a request, without the network and the actor.
func BenchmarkBootAnswer(b *testing.B) {
	answer := lifecycle.BootAnswer{Kind: lifecycle.GoToDisk, Host: "r1-n1", Note: "the instance is ready"}
	reeve := New(Options{Fleet: &fakeFleet{answer: answer}})
	bare, script := gin.New(), []byte(diskScript(answer))
	bare.GET("/api/v0/pxe/boot", func(c *gin.Context) { c.Data(http.StatusOK, plainText[0], script) })

	for name, handler := range map[string]http.Handler{"bare gin": bare, "reeve": reeve} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			request, reply := httptest.NewRequest(http.MethodGet, bootPath+"&uuid=&platform=efi&buildarch=x86_64", nil),
				httptest.NewRecorder()
			for b.Loop() {
				reply.Body.Reset()
				handler.ServeHTTP(reply, request)
			}
		})
	}
}
