<?xml version="1.0" encoding="UTF-8"?>
<component type="desktop-application">
  <id>app.bufscope.Bufscope</id>
  <name>Bufscope</name>
  <summary>A workbench for device memory</summary>
  <metadata_license>CC0-1.0</metadata_license>
  <project_license>GPL-3.0-or-later</project_license>
  <description>
    <p>
      Bufscope lists OpenCL, CUDA and host devices, allocates buffers on them, and shows their bytes and how fast they
      move. It holds a driver to its specification, tests the memory itself, and has lessons that need no GPU.
    </p>
  </description>
  <launchable type="desktop-id">bufscope.desktop</launchable>
  <provides>
    <binary>bufscope</binary>
    <mediatype>text/x-bufscope</mediatype>
    <mediatype>application/x-bufscope-capture</mediatype>
  </provides>
  <content_rating type="oars-1.1"/>
</component>
