package driver

import (
	"context"
	"errors"
	"time"

	"github.com/mcp-conform/mcp-conform/refimpl/client"
	"github.com/mcp-conform/mcp-conform/refimpl/protocol"
)

// perform returns the result of a command, or nil for an empty one.
func (d *driver) perform(ctx context.Context, c command) (any, error) {
	switch c.Do {
	case "ping":
	case "connect":
		return d.connect(ctx, c.connection)
	case "close":
		d.close()
	case "token":
		d.token.Store(&c.Token)
	case "redirect":
		return nil, d.redirect(ctx, c.URL)
	case "cancel":
		if cancel, ok := d.running.Load(c.Target); ok {
			cancel.(context.CancelFunc)()
		}
	default:
		return d.use(ctx, c)
	}
	return nil, nil
}

func (d *driver) use(ctx context.Context, c command) (any, error) {
	connected := d.current.Load()
	if connected == nil {
		return nil, errors.New("not connected")
	}
	switch c.Do {
	case "request":
		return connected.Request(ctx, c.Method, c.Params, d.callOptions(c)...)
	case "list":
		items, err := connected.ListAll(ctx, c.Method, d.callOptions(c)...)
		return map[string]any{"items": items}, err
	case "roots":
		d.roots.Store(&c.Roots)
		return nil, connected.RootsChanged(ctx)
	case "release":
		(*d.release.Load())()
		return nil, nil
	case "listen":
		subscription, err := connected.Listen(ctx, c.Filter, func(n client.Notification) { d.notification(c.ID, n) })
		if err != nil {
			return nil, err
		}
		d.print(line{Event: "listening", ID: c.ID})
		return nil, subscription.Wait()
	case "icon":
		image, err := connected.FetchIcon(ctx, c.Icon)
		if err != nil {
			return nil, err
		}
		return map[string]int{"bytes": len(image.Data)}, nil
	case "skill":
		skill, err := connected.GetSkill(ctx, c.Skill)
		if err != nil {
			return nil, err
		}
		content, err := connected.ReadSkillFile(ctx, skill, c.File)
		return map[string][]byte{"base64": content}, err
	}
	return nil, errUnsupported
}

func (d *driver) callOptions(c command) (options []client.CallOption) {
	if c.Progress {
		options = append(options, client.WithProgress(func(params protocol.ProgressParams) {
			d.print(line{Event: "progress", ID: c.ID, Params: params})
		}))
	}
	if c.TimeoutMs > 0 {
		options = append(options, client.WithTimeout(time.Duration(c.TimeoutMs)*time.Millisecond))
	}
	return options
}

func (d *driver) notification(id int, n client.Notification) {
	d.print(line{Event: "notification", ID: id, Method: n.Method, Params: n.Params})
}
