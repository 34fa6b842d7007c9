--- A second Neovim, driven by keys and read from its screen.
local Editor = {}
Editor.__index = Editor

--- Only turns a hang into a failure.
local PATIENCE_MS = 60000
local PLUGIN = vim.fs.dirname(vim.fs.dirname(vim.fs.abspath(debug.getinfo(1, 'S').source:sub(2))))

function Editor.start(files)
  local folder = vim.fn.tempname()
  vim.fn.mkdir(folder)
  for name, text in pairs(files) do
    vim.fn.writefile(vim.split(text, '\n'), folder .. '/' .. name)
  end
  local command = { vim.v.progpath, '--clean', '-n', '--embed', '--headless' }
  vim.list_extend(command, { '--cmd', 'set runtimepath^=' .. vim.fn.fnameescape(PLUGIN) })
  local env = { XDG_STATE_HOME = folder .. '/state', PATHLENS_STORE = 'none' }
  local channel = vim.fn.jobstart(command, { rpc = true, cwd = folder, env = env })
  local editor = setmetatable({ folder = folder, channel = channel }, Editor)
  editor:lua([[
    vim.o.lines, vim.o.columns, vim.o.cmdheight, vim.o.more = 70, 200, 8, false
    vim.diagnostic.config({ virtual_text = true })
    _G.notices = {}
    vim.notify = function(message) table.insert(_G.notices, message) end
  ]])
  return editor
end

function Editor:lua(code, ...)
  return vim.rpcrequest(self.channel, 'nvim_exec_lua', code, { ... })
end

function Editor:type(keys)
  self:lua([[vim.api.nvim_feedkeys(vim.keycode(...), 'tx', false)]], keys)
end

function Editor:screen()
  return self:lua([[
    vim.cmd.redraw()
    local rows = {}
    for row = 1, vim.o.lines - vim.o.cmdheight do
      local cells = {}
      for column = 1, vim.o.columns do
        cells[column] = vim.fn.screenstring(row, column)
      end
      rows[row] = table.concat(cells):gsub('%s+$', '')
    end
    return table.concat(rows, '\n') .. '\n' .. table.concat(_G.notices, '\n')
  ]])
end

function Editor:await(what, holds)
  local deadline = vim.uv.hrtime() + PATIENCE_MS * 1e6
  while not holds() do
    self:check_errors()
    if vim.uv.hrtime() > deadline then
      error(('waited in vain for %s:\n%s'):format(what, self:screen()), 0)
    end
    vim.wait(25)
  end
end

function Editor:sees(text)
  self:await(text, function()
    return self:screen():find(text, 1, true)
  end)
end

function Editor:loses(text)
  self:await('the end of ' .. text, function()
    return not self:screen():find(text, 1, true)
  end)
end

--- An error in a callback stops nothing by itself.
function Editor:check_errors()
  local messages = self:lua([[return vim.fn.execute('messages')]])
  assert(not messages:find('stack traceback') and not messages:find('E%d+:'), messages)
end

function Editor:stop()
  self:check_errors()
  vim.fn.jobstop(self.channel)
end

return Editor
