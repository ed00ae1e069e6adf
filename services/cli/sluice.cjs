#!/usr/bin/env node
// CommonJS, because loading an ES module starts libuv's thread pool, whose size is then fixed.

// Each running DuckDB statement holds one of the pool's threads, and files, DNS and gzip need them too.
process.env.UV_THREADPOOL_SIZE ??= "64";
// The SDK's version is pinned, so its notice about future releases is of no use to operators.
process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED ??= "true";

import("../../dist/services/cli/main.js");
