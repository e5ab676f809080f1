<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="text/x-bufscope">
    <comment>Bufscope script</comment>
    <sub-class-of type="text/plain"/>
    <icon name="bufscope"/>
    <glob pattern="*.bufscope"/>
  </mime-type>
  <mime-type type="application/x-bufscope-capture">
    <comment>Bufscope capture</comment>
    <icon name="bufscope"/>
    <glob pattern="*.bufcap"/>
  </mime-type>
</mime-info>
