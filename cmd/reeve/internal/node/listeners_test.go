package node

import (
	"net"
	"testing"
	"time"
)

func TestTheKernelHoldsLittleOfAReplyThatIsNotRead(t *testing.T) {
	listener, err := new(Node).bind(t.Context(), "api_listen", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	client, err := net.Dial("tcp", listener.Addr().String())
	if err != nil {
		t.Fatal(err)
	}
	defer client.Close()
	server, err := listener.Accept()
	if err != nil {
		t.Fatal(err)
	}
	defer server.Close()
	// A slow machine can only make it take less. The client's own buffer takes some too.
	_ = server.SetWriteDeadline(time.Now().Add(200 * time.Millisecond))
	if taken, _ := server.Write(make([]byte, 8<<20)); taken > 8*maxUnsentBytes {
		t.Errorf("the kernel took %d bytes", taken)
	}
}
