package sim

import (
	"crypto/rand"
	"net/http"
	"slices"
	"strconv"
	"time"
)

const (
	maxSessions      = 8
	shortSessionUses = 20
)

type session struct {
	id, token string
	lastUsed  time.Time
	uses      int
}

func unauthorized() reply {
	return refusal(http.StatusUnauthorized, "NoValidSession", "There is no valid session, or the credentials are wrong.").
		with("WWW-Authenticate", `Basic realm="Redfish"`)
}

func (b *BMC) expireSessions() {
	b.sessions = slices.DeleteFunc(b.sessions, func(s *session) bool {
		return time.Since(s.lastUsed) >= b.m.config.Timing.SessionIdle ||
			s.uses >= shortSessionUses && b.faults.has(SessionExpiry)
	})
}

func (b *BMC) authenticate(c call) (reply, bool) {
	if i := b.findSession(c.Header.Get("X-Auth-Token")); i >= 0 {
		b.sessions[i].lastUsed = time.Now()
		b.sessions[i].uses++
	} else if username, password, basic := c.BasicAuth(); !basic || !b.checkPassword(username, password) {
		return unauthorized(), false
	}
	if b.faults.has(PasswordChangeRequired) && c.Method != http.MethodDelete && c.path != ownAccountPath {
		info := message("PasswordChangeRequired", "The password of this account must be changed before access is granted.")
		info["MessageArgs"] = []string{ownAccountPath}
		return errorReply(http.StatusForbidden, info), false
	}
	return reply{}, true
}

func (b *BMC) login(c call) reply {
	var credentials struct{ UserName, Password string }
	return c.act(http.MethodPost, &credentials, func() reply {
		if !b.checkPassword(credentials.UserName, credentials.Password) {
			return unauthorized()
		}
		b.expireSessions()
		if len(b.sessions) >= maxSessions || len(b.sessions) > 0 && b.faults.has(SessionExhaustion) {
			return refusal(http.StatusServiceUnavailable, "IDRAC.2.8.RAC0218", "The maximum number of user sessions is reached.")
		}
		b.counts.Logins++
		s := &session{id: strconv.Itoa(b.counts.Logins), token: rand.Text(), lastUsed: time.Now()}
		b.sessions = append(b.sessions, s)
		return reply{status: http.StatusCreated, body: b.sessionResource(s)}.
			with("X-Auth-Token", s.token).with("Location", sessionsPath+"/"+s.id)
	})
}

func (b *BMC) sessionResource(s *session) object {
	return resource(sessionsPath+"/"+s.id, "Session.v1_5_0", object{"UserName": b.m.config.Username})
}

func (b *BMC) serveSessions(c call, rest string) reply {
	var ids []string
	for i, s := range b.sessions {
		if rest != "Sessions/"+s.id {
			ids = append(ids, s.id)
			continue
		}
		if c.Method == http.MethodDelete {
			b.sessions = slices.Delete(b.sessions, i, i+1)
			return noContent
		}
		return c.read(b.sessionResource(s))
	}
	switch rest {
	case "":
		return c.read(resource(c.path, "SessionService.v1_1_8", object{
			"ServiceEnabled": true, "SessionTimeout": int(b.m.config.Timing.SessionIdle.Seconds()),
			"Sessions": link(sessionsPath),
		}))
	case "Sessions":
		return c.read(collection(sessionsPath, "Session", ids...))
	default:
		return notFound(c)
	}
}
