--- `:Irac`. Each subcommand asks for what one of the server's commands needs.
local M = {}

local TASKS = { 'answers', 'roles' }

---@return vim.lsp.Client
local function client()
  return vim.lsp.get_clients({ name = 'irac', bufnr = 0 })[1]
    or error('irac is not attached to this buffer: see :checkhealth irac', 0)
end

--- Runs the server's commands in the current buffer's matter, even after the user has moved on.
---@return fun(command: string, argument?: table, on_result?: fun(result: any))
local function runner()
  local server, uri = client(), vim.uri_from_bufnr(0)
  return function(command, argument, on_result)
    local arguments = { vim.tbl_extend('error', { uri = uri }, argument or {}) }
    server:request('workspace/executeCommand', { command = 'irac.' .. command, arguments = arguments }, function(err, result)
      if err then return vim.notify(err.message, vim.log.levels.ERROR) end
      if on_result then on_result(result) end
    end)
  end
end

---@param file string
---@return string
local function absolute(file) return vim.fn.fnamemodify(file, ':p') end

local function status()
  runner()('status', nil, function(found)
    local function given(value) return value ~= vim.NIL and value or nil end
    local function named(used) return used.model .. (given(used.version) and ', version ' .. used.version or '') end
    local lines = 'Answers: %s\nRoles: %s\nDevice: %s\nMatter: %s\nCorrections: %d'
    local device, matter = given(found.device) or 'not chosen yet', given(found.matter) or 'none'
    vim.notify(lines:format(named(found.answers), named(found.roles), device, matter, found.corrections))
  end)
end

local function corrections()
  local run = runner()
  run('listCorrections', nil, function(all)
    if #all == 0 then return vim.notify('irac: This matter has no corrections.') end
    local options = { prompt = 'Choose a correction to remove', format_item = function(one) return one.summary end }
    vim.ui.select(all, options, function(one) return one and run('removeCorrections', { ids = { one.id } }) end)
  end)
end

---@param task string
---@param file string
local function export(task, file)
  local path = absolute(file)
  if vim.uv.fs_stat(path) then error(path .. ' exists already', 0) end
  runner()('exportCorrections', { task = task }, function(text)
    local lines = vim.split(text, '\n', { trimempty = true })
    vim.fn.writefile(lines, path)
    vim.notify(('irac: Wrote %d corrections to %s.'):format(#lines, path))
  end)
end

local function models()
  runner()('listModels', nil, function(versions)
    local lines = vim.tbl_map(function(one)
      return ('%s %d  %s  %s  %s'):format(one.active and '*' or ' ', one.number, one.task, one.created, one.description)
    end, versions)
    vim.notify(#lines > 0 and table.concat(lines, '\n') or 'irac: This matter uses the base models.')
  end)
end

---@param name string
local function report(name)
  runner()('report', { name = name }, function(text)
    local scratch = require('irac.scratch')
    vim.api.nvim_buf_set_lines(scratch.buffer('report'), 0, -1, true, vim.split(text, '\n', { trimempty = true }))
    scratch.show('report')
  end)
end

local function forget()
  local run = runner()
  if vim.fn.confirm("Erase this matter's corrections and models?", '&Erase\n&Keep', 2) == 1 then run('forget') end
end

---@param command string
---@return fun(task: string, file: string)
local function on_file(command)
  return function(task, file) runner()(command, { task = task, file = absolute(file) }) end
end

--- In `takes`, a bracket marks what may be left out.
---@type table<string, { takes: string[], run: fun(...: string) }>
local SUBCOMMANDS = {
  authorities = { takes = {}, run = function() report('authorities') end },
  report = { takes = { 'NAME' }, run = report },
  log = { takes = {}, run = function() require('irac.scratch').show('log') end },
  correct = { takes = {}, run = function() return client() and vim.lsp.buf.code_action() end },
  corrections = { takes = {}, run = corrections },
  export = { takes = { 'TASK', 'FILE' }, run = export },
  import = { takes = { 'TASK', 'FILE' }, run = on_file('importCorrections') },
  retrain = { takes = { '[TASK]' }, run = function(task) runner()('retrain', { task = task }) end },
  ['fine-tune'] = { takes = { 'TASK', 'FILE' }, run = on_file('fineTune') },
  cancel = { takes = {}, run = function() runner()('cancelTraining') end },
  models = { takes = {}, run = models },
  use = {
    takes = { 'VERSION', '[TASK]' },
    run = function(version, task) runner()('useModel', { version = version, task = task }) end,
  },
  undo = { takes = {}, run = function() runner()('undoModel') end },
  forget = { takes = {}, run = forget },
  roles = { takes = {}, run = function() require('irac.roles').toggle(client()) end },
  legend = { takes = {}, run = function() require('irac.roles').legend() end },
  status = { takes = {}, run = status },
}

---@param words string[]
local function dispatch(words)
  local name = table.remove(words, 1)
  local subcommand = SUBCOMMANDS[name] or error(('there is no :Irac %s'):format(name), 0)
  local is_right = #words <= #subcommand.takes
  for at, wanted in ipairs(subcommand.takes) do
    local is_given = words[at] and (not wanted:find('TASK') or vim.list_contains(TASKS, words[at]))
    is_right = is_right and (is_given or not words[at] and vim.startswith(wanted, '['))
  end
  if not is_right then
    error(('write :Irac %s %s'):format(name, (table.concat(subcommand.takes, ' '):gsub('TASK', 'answers|roles'))), 0)
  end
  subcommand.run(unpack(words))
end

---@param words string[]
function M.run(words)
  local succeeded, cause = pcall(dispatch, words)
  if not succeeded then vim.notify('irac: ' .. cause, vim.log.levels.ERROR) end
end

---@param lead string
---@param line string up to the cursor
---@return string[]
function M.complete(lead, line)
  local words = vim.split(line:gsub('\\ ', '_'):match('Irac%s+(.*)') or '', '%s+')
  local wanted = #words > 1 and (vim.tbl_get(SUBCOMMANDS, words[1], 'takes', #words - 1) or '')
  if wanted == 'FILE' then
    return vim.tbl_map(function(file) return vim.fn.escape(file, ' \\') end, vim.fn.getcompletion(lead, 'file'))
  end
  local choices = not wanted and vim.tbl_keys(SUBCOMMANDS)
    or wanted:find('TASK') and TASKS
    or wanted == 'VERSION' and { 'base' }
    or {}
  return vim.fn.sort(vim.tbl_filter(function(choice) return vim.startswith(choice, lead) end, choices))
end

return M
