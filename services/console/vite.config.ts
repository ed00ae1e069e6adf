import { defineConfig } from "vite";

export default defineConfig({
  // Relative, so that the console also works behind a proxy that adds a path prefix.
  base: "./",
  build: {
    outDir: "../../dist/console",
    emptyOutDir: true,
    // The content security policy allows no inlined scripts or fonts.
    assetsInlineLimit: 0,
    chunkSizeWarningLimit: 700,
    reportCompressedSize: false,
    license: { fileName: "licenses.md" },
  },
});
