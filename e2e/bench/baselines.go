//go:build bench

package main

import (
	"context"
	"io"
	"net/http"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/gin-gonic/gin"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"example.com/reeve/e2e/rig"
)

// startBaselines runs the baselines in a process of their own, as Reeve is, on the site's database.
func (s *site) startBaselines(reply string, environment ...string) string {
	address := got(rig.FreeAddress())
	command := exec.CommandContext(s.ctx, got(os.Executable()), "-baseline", address)
	command.Env = slices.Concat(os.Environ(), environment, []string{
		"BENCH_DATABASE=" + s.database.URL(), "BENCH_REPLY=" + reply,
	})
	command.Stderr = os.Stderr
	stdin := got(command.StdinPipe())
	must(command.Start())
	s.undo = append(s.undo, func() {
		_ = stdin.Close()
		_ = command.Wait()
	})
	for limit := time.Now().Add(time.Minute); ; sleep(s.ctx, 50*time.Millisecond) {
		_, err := fetch(s.ctx, "http://"+address+bootPath(""))
		if err == nil {
			return "http://" + address
		}
		if time.Now().After(limit) {
			must(err)
		}
	}
}

// baselines are the plain ways to do what Reeve does.
type baselines struct {
	pool  *pgxpool.Pool
	reply string
	// waiters has a channel for each id, which is closed when its notification comes.
	waiters sync.Map
}

// serveBaselines exits when its parent closes standard input.
func serveBaselines(address string) {
	ctx := context.Background()
	config := got(pgxpool.ParseConfig(os.Getenv("BENCH_DATABASE")))
	config.MaxConns = 32
	b := &baselines{pool: got(pgxpool.NewWithConfig(ctx, config)), reply: os.Getenv("BENCH_REPLY")}
	// Copies, with their indexes, so that Reeve's own rows stay its own.
	got(b.pool.Exec(ctx, `
		CREATE SCHEMA plain; CREATE SEQUENCE plain.event_ids;
		CREATE TABLE plain.hosts (LIKE hosts INCLUDING ALL) WITH (fillfactor = 70);
		CREATE TABLE plain.instances (LIKE instances INCLUDING ALL) WITH (fillfactor = 70);
		CREATE TABLE plain.claims (LIKE claims INCLUDING ALL); CREATE TABLE plain.events (LIKE events INCLUDING ALL);
		INSERT INTO plain.instances SELECT * FROM instances;
		INSERT INTO plain.hosts SELECT * FROM hosts WHERE name IN (SELECT host FROM instances);
		INSERT INTO plain.claims SELECT * FROM claims WHERE host IN (SELECT host FROM instances);
		ANALYZE plain.hosts, plain.instances, plain.claims`))
	listener := got(b.pool.Acquire(ctx)).Hijack()
	got(listener.Exec(ctx, `LISTEN plain`))
	go func() {
		for {
			close(b.waiter(got(listener.WaitForNotification(ctx)).Payload))
		}
	}()
	go func() {
		_, _ = io.Copy(io.Discard, os.Stdin)
		os.Exit(0)
	}()

	gin.SetMode(gin.ReleaseMode)
	router := gin.New()
	router.GET("/api/v0/pxe/boot", b.answer)
	router.GET("/counted/api/v0/pxe/boot", b.countedServe)
	router.GET("/commit/:id", b.commitAndNotify)
	router.GET("/wait/:id", func(c *gin.Context) {
		<-b.waiter(c.Param("id"))
		b.answer(c)
	})
	must(router.Run(address))
}

func (b *baselines) answer(c *gin.Context) {
	c.Header("Cache-Control", "no-store")
	c.String(http.StatusOK, b.reply)
}

func (b *baselines) finish(c *gin.Context, err error) {
	if err != nil {
		c.String(http.StatusInternalServerError, err.Error())
		return
	}
	b.answer(c)
}

// countedServe writes what a serve writes, in one locking transaction. Its event ids come from a
// sequence, which is cheaper than Reeve's ordered ones.
func (b *baselines) countedServe(c *gin.Context) {
	ctx := c.Request.Context()
	b.finish(c, pgx.BeginFunc(ctx, b.pool, func(tx pgx.Tx) error {
		var host, instance, status, progress string
		err := tx.QueryRow(ctx, `
			SELECT h.name, i.id, h.status::text, i.progress::text
				FROM plain.claims c JOIN plain.hosts h ON h.name = c.host JOIN plain.instances i ON i.host = h.name
			WHERE c.key = $1 FOR NO KEY UPDATE OF h`, "mac "+strings.ReplaceAll(c.Query("mac"), "-", ":")).Scan(&host, &instance,
			&status, &progress)
		if err == nil {
			_, err = tx.Exec(ctx, `UPDATE plain.hosts SET version = version + 1, status = $2 WHERE name = $1`, host, status)
		}
		if err == nil {
			_, err = tx.Exec(ctx,
				`UPDATE plain.instances SET custom_pxe_serve_count = custom_pxe_serve_count + 1, custom_pxe_last_served_at = now(),
				progress = $2 WHERE id = $1`, instance, progress)
		}
		if err == nil {
			_, err = tx.Exec(ctx,
				`INSERT INTO plain.events VALUES (nextval('plain.event_ids'), now(), $1, 'script-served', 'the script was served',
				'', '', '', 'Assigned/Ready', 'power-manager', '', '', $2, 'default', 'Ready')`, host, instance)
		}
		return err
	}))
}

func (b *baselines) commitAndNotify(c *gin.Context) {
	_, err := b.pool.Exec(c.Request.Context(),
		`UPDATE plain.instances SET status = 'Ready' WHERE id = $1 RETURNING pg_notify('plain', id)`, c.Param("id"))
	b.finish(c, err)
}

func (b *baselines) waiter(id string) chan struct{} {
	waiter, _ := b.waiters.LoadOrStore(id, make(chan struct{}))
	return waiter.(chan struct{})
}
