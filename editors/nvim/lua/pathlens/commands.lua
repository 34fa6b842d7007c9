--- `:Pathlens` and its completion.
local choice = require('pathlens.choice')
local server = require('pathlens.server')
local tree = require('pathlens.tree')

local M = {}

local BASELINES = { 'previous', 'git', 'pin' }

---@class pathlens.Call
---@field buffer integer
---@field name? string The function that was named, or that the tree shows.
---@field arguments string[]
---@field is_vertical boolean

---@return string[]
local function function_names()
  return vim.b[(tree.subject())].pathlens_functions or {}
end

---@type table<string, { run: fun(call: pathlens.Call), complete?: fun(): string[] }>
local SUBCOMMANDS = {
  paths = {
    run = function(call)
      require('pathlens.paths').pick(call.buffer, call.name)
    end,
    complete = function_names,
  },
  tree = {
    run = function(call)
      tree.open(call.buffer, call.name, call.is_vertical)
    end,
    complete = function_names,
  },
  changes = {
    run = function(call)
      require('pathlens.quickfix').open(call.buffer)
    end,
  },
  clear = {
    run = function(call)
      server.command_on(call.buffer, 'choosePath')
    end,
  },
  test = {
    run = function(call)
      local chosen = choice.get(call.buffer)
      if chosen then
        return server.command_on(call.buffer, 'generateTest', chosen.name, chosen.id)
      end
      ---@type any[] Neovim's type has only the standard kinds.
      local only = { 'refactor.pathlens.test' }
      vim.lsp.buf.code_action({
        context = { only = only, diagnostics = {} },
        -- The actions for a whole function or file have subcommands of their own.
        filter = function(action)
          local command = action.command
          return not (type(command) == 'table' and vim.endswith(command.command, 'Tests'))
        end,
        apply = true,
      })
    end,
  },
  tests = {
    run = function(call)
      server.with_function(call.buffer, call.name, function(found)
        server.command_on(call.buffer, 'generateTests', found.name)
      end)
    end,
    complete = function_names,
  },
  update = {
    run = function(call)
      server.command_on(call.buffer, 'updateTests')
    end,
  },
  further = {
    run = function(call)
      server.with_function(call.buffer, call.name, function(found)
        if found.status ~= 'bounded' then
          return server.warn(('`%s` is %s, so there is nothing further'):format(found.name, found.status))
        end
        server.command_on(call.buffer, 'exploreFurther', found.name)
      end)
    end,
    complete = function_names,
  },
  baseline = {
    run = function(call)
      local kind = call.arguments[1]
      if not kind then
        vim.notify('pathlens: the baseline is ' .. (vim.b[call.buffer].pathlens_baseline or 'not known yet'))
      elseif vim.list_contains(BASELINES, kind) then
        server.command(call.buffer, 'baseline.' .. kind, { call.arguments[2] })
      else
        server.warn(('there is no baseline `%s`; use previous, pin, or git [REVISION]'):format(kind))
      end
    end,
    complete = function()
      return BASELINES
    end,
  },
}

---@return string[]
local function names()
  local all = vim.tbl_keys(SUBCOMMANDS)
  table.sort(all)
  return all
end

---@param words string[]
---@param modifiers { vertical?: boolean }
function M.run(words, modifiers)
  local subcommand = SUBCOMMANDS[words[1] or 'paths']
  if not subcommand then
    return server.warn(('there is no subcommand `%s`; use %s'):format(words[1], table.concat(names(), ', ')))
  end
  local buffer, name = tree.subject()
  if not server.client(buffer) then
    return server.warn('not attached to this buffer; see :checkhealth pathlens')
  end
  subcommand.run({
    buffer = buffer,
    name = words[2] or name,
    arguments = vim.list_slice(words, 2),
    is_vertical = modifiers.vertical == true,
  })
end

---@param lead string
---@param line string Up to the cursor.
---@return string[]
function M.complete(lead, line)
  local words = vim.split(line:match('P%a*%s+(.*)') or '', '%s+')
  local subcommand = #words == 2 and SUBCOMMANDS[words[1]]
  local candidates = #words == 1 and names() or subcommand and subcommand.complete and subcommand.complete() or {}
  return vim.tbl_filter(function(candidate)
    return vim.startswith(candidate, lead)
  end, candidates)
end

return M
