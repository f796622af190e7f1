package sim

import (
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"path"
	"strings"
)

// object is a JSON object. Faults drop and mistype properties, which structs could not express.
type object map[string]any

type reply struct {
	status int
	header http.Header
	body   object
	html   string
	// hangs is set in place of an answer.
	hangs bool
}

var noContent = reply{status: http.StatusNoContent}

func (r reply) with(key, value string) reply {
	if r.header == nil {
		r.header = http.Header{}
	}
	r.header.Set(key, value)
	return r
}

// write ignores errors: they mean that the client has gone.
func (r reply) write(w http.ResponseWriter) {
	maps.Copy(w.Header(), r.header)
	switch {
	case r.body != nil:
		w.Header().Set("Content-Type", "application/json")
		w.Header().Set("Odata-Version", "4.0")
		w.WriteHeader(r.status)
		_ = json.NewEncoder(w).Encode(r.body)
	case r.html != "":
		w.Header().Set("Content-Type", "text/html")
		w.WriteHeader(r.status)
		_, _ = io.WriteString(w, r.html)
	default:
		w.WriteHeader(r.status)
	}
}

// read answers a request for a resource that cannot be written.
func (c call) read(body object) reply {
	if c.Method != http.MethodGet && c.Method != http.MethodHead {
		return notAllowed()
	}
	return reply{status: http.StatusOK, body: body}
}

// act decodes the body of an action or patch into params, and then runs it.
func (c call) act(method string, params any, run func() reply) reply {
	if c.Method != method {
		return notAllowed()
	}
	if json.Unmarshal(c.body, params) != nil {
		return refusal(http.StatusBadRequest, "MalformedJSON", "The request body is not the JSON that was expected.")
	}
	return run()
}

// message takes an id without a registry to be of the Base registry.
func message(id, text string) object {
	if !strings.Contains(id, ".") {
		id = "Base.1.16." + id
	}
	return object{"MessageId": id, "Message": text}
}

func refusal(status int, id, text string) reply { return errorReply(status, message(id, text)) }

func errorReply(status int, messages ...object) reply {
	return reply{status: status, body: object{"error": object{
		"code": messages[0]["MessageId"], "message": messages[0]["Message"], "@Message.ExtendedInfo": messages,
	}}}
}

func notFound(c call) reply {
	return refusal(http.StatusNotFound, "ResourceMissingAtURI", "The resource at "+c.path+" was not found.")
}

// collectionOrNotFound answers a request that none of a collection's members has taken; id is the one that it names.
func collectionOrNotFound(c call, id, kind string, ids []string) reply {
	if id != "" {
		return notFound(c)
	}
	return c.read(collection(c.path, kind, ids...))
}

func notAllowed() reply {
	return refusal(http.StatusMethodNotAllowed, "OperationNotAllowed", "The HTTP method is not allowed on this resource.")
}

func link(uri string) object { return object{"@odata.id": uri} }

// resource completes properties with what every resource has. A schema is written Name.vX_Y_Z.
func resource(uri, schema string, properties object) object {
	name, _, _ := strings.Cut(schema, ".")
	body := object{"@odata.id": uri, "@odata.type": "#" + schema + "." + name, "Id": path.Base(uri), "Name": name}
	maps.Copy(body, properties)
	return body
}

func collection(uri, kind string, ids ...string) object {
	members := []object{}
	for _, id := range ids {
		members = append(members, link(uri+"/"+id))
	}
	name := kind + "Collection"
	return object{
		"@odata.id": uri, "@odata.type": "#" + name + "." + name, "Name": name, "Members": members,
		"Members@odata.count": len(members),
	}
}
