// Package mcppb holds the protobuf messages of the two gRPC bindings.
// To regenerate them, put protoc and protoc-gen-go on PATH and run go generate.
package mcppb

//go:generate protoc --proto_path=.. --go_out=.. --go_opt=paths=source_relative mcppb/tunnel.proto mcppb/typed.proto mcppb/content.proto mcppb/input.proto

import (
	"strings"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"
)

const (
	// TunnelMethod is the path of the JSON-RPC tunnel.
	TunnelMethod = "/mcp.zig.transport.v1.Mcp/Call"
	// TypedPrefix precedes the name of an RPC in a path of the typed service.
	TypedPrefix = "/model_context_protocol.Mcp/"
)

// New returns an empty message of a generated type. Use it to decode a peer's bytes: decoding into a dynamicpb
// message panics on a map entry that repeats its key with the wrong wire type.
func New(descriptor protoreflect.MessageDescriptor) proto.Message {
	generated, err := protoregistry.GlobalTypes.FindMessageByName(descriptor.FullName())
	if err != nil {
		panic(err)
	}
	return generated.New().Interface()
}

// TypedRPC returns the RPC of the typed service that has this name or path, or nil.
func TypedRPC(path string) protoreflect.MethodDescriptor {
	return File_mcppb_typed_proto.Services().Get(0).Methods().ByName(protoreflect.Name(strings.TrimPrefix(path, TypedPrefix)))
}
