package api

import (
	"net/http"
	"strings"

	"github.com/gin-gonic/gin"

	"example.com/reeve/api/console"
)

// addConsole serves the console's files, which need no token.
func (s *Server) addConsole() {
	reading := []string{http.MethodGet, http.MethodHead}
	s.router.engine.Match(reading, "/", gin.WrapF(console.Redirect))
	s.router.engine.Match(reading, strings.TrimSuffix(console.Path, "/"), gin.WrapF(console.Redirect))
	s.router.engine.Match(reading, console.Path+"*file", gin.WrapF(console.Serve))
}
